//go:build real

package deps

import (
	"strings"
	"testing"
)

func TestCargoRebuildsTheProjectAndNoOtherCrate(t *testing.T) {
	w := newWorld(t)
	const crate = `mkdir src; printf '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n' "$name" >Cargo.toml; `
	const cargo = "unset CARGO_TARGET_DIR; CARGO_HOME=$(dirname \"$PWD\")/cargo cargo run --color never 2>&1"
	w.sh("library", "name=library; "+crate+`echo 'include!(concat!(env!("OUT_DIR"), "/made.rs"));' >src/lib.rs
		echo 'fn main() { let out = std::env::var("OUT_DIR").unwrap(); println!("cargo:rustc-link-search={out}");
			std::fs::write(out + "/made.rs", "pub const ONE: u8 = 1;").unwrap() }' >build.rs
		git init -q; git add .; git -c user.name=a -c user.email=a@localhost -c commit.gpgSign=false commit -qm library`)
	// The second's source is older than the first's build.
	for _, tree := range []string{"second", "first"} {
		w.sh(tree, "name=my-app; "+crate+`echo '[dependencies]
			library = { git = "file://`+w.root+`/library" }' >>Cargo.toml
			echo 'fn main() { println!("`+tree+` {}", library::ONE) }' >src/main.rs`)
	}
	w.sh("first", cargo)
	w.save("key", "first", Kept{Folders: []string{"target", "Cargo.lock"}})
	w.sh(".", "rm -r first")
	w.restore("key", "second", Room, false)
	if got := w.sh("second", cargo); strings.Contains(got, "Compiling library") || !strings.HasSuffix(got, "second 1\n") {
		t.Errorf("got %s", got)
	}
}

func TestAVirtualEnvironmentMoves(t *testing.T) {
	w := newWorld(t)
	w.sh("first", `python3 -m venv --without-pip .venv; site=$(echo .venv/lib/*/site-packages)
		echo "WHERE = '$PWD'" >$site/finder.py
		printf '#!%s/.venv/bin/python\nimport finder, sys\nprint(finder.WHERE, sys.prefix)\n' "$PWD" >.venv/bin/tool
		chmod +x .venv/bin/tool; PYTHONDONTWRITEBYTECODE= .venv/bin/tool`)
	w.save("key", "first", Kept{Folders: []string{".venv"}})
	// One name is as long as the first, which Python's cache of finder.py would not notice.
	for _, tree := range []string{"other", "with a space"} {
		w.restore("key", tree, Agent, false)
		if got, dir := w.sh(tree, ". .venv/bin/activate; tool"), w.tree(tree); got != dir+" "+dir+"/.venv\n" {
			t.Errorf("got %s", got)
		}
	}
}
