# Moves the checkout in the current folder from one commit to another; checkout_update.go explains.
set -eu
index=$1 files=$2 mark=$3 head=$4 from=$5 to=$6
shift 6 # What is left is the way to call git.

(set -C; echo "$mark" > "$index.lock")
trap 'rm -f "$index.lock"' EXIT
[ ! -e "$index" ] || cp -p "$index" "$files/index"
(
	export GIT_INDEX_FILE="$files/index"
	"$@" update-index -z --index-info < "$files/replace"
	"$@" update-index -q --ignore-submodules --refresh
	"$@" read-tree -m -u "$from" "$to"
)
"$@" update-ref -m 'merge: muster merge' HEAD "$to" "$head"
mv -f "$files/index" "$index"
trap - EXIT
rm -f "$index.lock"
rm -rf "$files"

# The merge is made, whatever becomes of the rest.
exec < /dev/null
[ -z "$head" ] || "$@" update-ref ORIG_HEAD "$head" || true
"$@" hook run --ignore-missing post-merge -- 0 || true
