package text

import "testing"

func TestADevelopmentPasswordDoesNotGarbleARequest(t *testing.T) {
	masker := NewMasker([]string{"POSTGRES_PASSWORD=postgres", "DB_PASSWORD=supersecret"})
	if got, want := masker.Mask("psql -U postgres with supersecret"), "psql -U postgres with ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
