package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// macOS sends no signal at a parent's death, so a short tool runs to its end.
func diesWithMuster() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

// executable names muster's binary or, after an upgrade has deleted it, the one on PATH.
func executable() string {
	path, _ := os.Executable()
	if _, err := os.Stat(path); err != nil {
		if upgraded, err := exec.LookPath("muster"); err == nil {
			return upgraded
		}
	}
	return path
}
