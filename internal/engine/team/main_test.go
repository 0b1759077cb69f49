package team_test

import (
	"testing"

	"muster/internal/test/story"
)

func TestMain(m *testing.M) { story.Main(m) }
