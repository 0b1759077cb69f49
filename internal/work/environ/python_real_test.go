//go:build real

package environ

import "testing"

// A finder that maps names to files of the checkout, as those of setuptools and hatch do.
const finder = `
import importlib.util, os, sys
class Finder:
    def find_spec(self, name, path=None, target=None):
        place = "@/link/src/" + name.replace(".", "/")
        for file in (place + "/__init__.py", place + ".py"):
            if os.path.exists(file):
                return importlib.util.spec_from_file_location(name, file)
sys.meta_path.append(Finder())
`

func TestEditableInstallsImportTheWorktree(t *testing.T) {
	for name, install := range map[string]string{
		"a path":            "echo @/link/src >notes.pth",
		"setup's develop":   "echo @/app/src >easy-install.pth; mkdir @/app/src/notes.egg-info; printf 'Name: notes\\nVersion: 7\\n' >@/app/src/notes.egg-info/PKG-INFO",
		"a folder of links": `links=@/app/build/__editable__.notes; mkdir -p $links/notes; ln -s @/app/src/notes/* $links/notes; echo $links >notes.pth`,
		"a finder":          "echo 'import finder' >notes.pth; echo '" + finder + "' >finder.py",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "mkdir -p src/notes; touch src/notes/__init__.py src/notes/deleted.py src/gone.py src/grown.py")
			w.sh(`cd tree/src; rm notes/deleted.py gone.py grown.py; mkdir grown; touch notes/added.py grown/__init__.py
				python3 -m venv --without-pip @/venv; cd @/venv/lib/*/site-packages; ` + install)
			w.set("PATH=@/venv/bin:$PATH")
			env, _ := w.in(true)
			w.want(env, `for module in notes notes.added grown notes.deleted gone; do
					python -c "import $module as m; print(m.__file__)" 2>&1 | tail -1 | cut -d: -f1
				done`,
				"@/tree/src/notes/__init__.py\n@/tree/src/notes/added.py\n@/tree/src/grown/__init__.py\nModuleNotFoundError\nModuleNotFoundError")
			if name == "setup's develop" {
				w.want(env, `python -c 'from importlib.metadata import version; print(version("notes"))'`, "7")
			}
		})
	}
}

func TestTheHiddenSitecustomizeStillRuns(t *testing.T) {
	w := newWorld(t, `mkdir site; echo 'print(__file__)' >site/sitecustomize.py`)
	env, _ := w.in(true)
	w.want(env, `python3 -c 'print("quiet")' 2>&1`, "quiet")
	w.set("PYTHONPATH=@/app/site")
	env, _ = w.in(true)
	w.want(env, `python3 -c 'import sitecustomize' 2>&1`, "@/tree/site/sitecustomize.py")
}
