package fail

import (
	"errors"
	"fmt"
	"testing"
)

func TestReasonLeavesOutOnlyTheAdvice(t *testing.T) {
	advised := Invalid("run %s has ended", "7k2ab").Advise("\nask for more with: muster revise %s FEEDBACK", "7k2ab")
	if want := "run 7k2ab has ended\nask for more with: muster revise 7k2ab FEEDBACK"; advised.Error() != want {
		t.Errorf("the command line says %q", advised)
	}
	const quoted = "the judge says: muster resume 7k2ab"
	for err, want := range map[error]string{
		advised: "run 7k2ab has ended",
		fmt.Errorf("nothing was sent: %w\nit is kept", advised): "nothing was sent: run 7k2ab has ended\nit is kept",
		Invalid(quoted):    quoted,
		errors.New(quoted): quoted,
	} {
		if got := Reason(err); got != want {
			t.Errorf("%q became %q", err, got)
		}
	}
}
