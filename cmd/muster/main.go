// Command muster turns a request in plain words into a checked git branch, or an answer.
package main

import (
	"os"

	"muster/internal/view/cli"
)

func main() { os.Exit(cli.Main()) }
