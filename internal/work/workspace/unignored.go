package workspace

import "context"

// Unignored lists the files of the checkout at root that git tracks or would add. A submodule counts as one.
func Unignored(ctx context.Context, root string) ([]string, error) {
	return newGit(root).fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
}
