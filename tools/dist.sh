#!/bin/sh
# Builds an archive for each system into dist/, with completions, the man page and checksums.
set -eu
export CGO_ENABLED=0
version=${VERSION:-dev}
out=${DIST:-dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

build() { go build -trimpath -ldflags "-s -w -X muster/internal/view/cli.version=$version" -o "$1" ./cmd/muster; }

mkdir -p "$out" "$stage/common/completions" "$stage/common/man"
rm -f "$out"/muster_*.tar.gz
build "$stage/muster"
for shell in bash zsh fish; do
	"$stage/muster" completion $shell >"$stage/common/completions/muster.$shell"
done
"$stage/muster" manual man >"$stage/common/man/muster.1"
cp -R README.md docs "$stage/common/"

for target in ${TARGETS:-linux_amd64 linux_arm64 darwin_amd64 darwin_arm64}; do
	name=muster_${version}_$target
	cp -R "$stage/common" "$stage/$name"
	(export GOOS="${target%_*}" GOARCH="${target#*_}" && build "$stage/$name/muster")
	tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
done

cd "$out"
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum='shasum -a 256'; fi
$sum muster_*.tar.gz >checksums.txt
cat checksums.txt

# The archive for this machine must work where it is unpacked.
own=muster_${version}_$(go env GOOS)_$(go env GOARCH)
if [ -f "$own.tar.gz" ]; then
	mkdir "$stage/elsewhere" && tar -xzf "$own.tar.gz" -C "$stage/elsewhere"
	(cd "$stage" && TMPDIR=$stage "elsewhere/$own/muster" demo >demo.log 2>&1) || { cat "$stage/demo.log" && exit 1; }
fi
