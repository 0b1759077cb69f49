//go:build real

package github

// ForgeAt returns the forge of a repository without asking the server about it.
func ForgeAt(c Client, repo Repo) Forge { return Forge{Client: c, head: repo, base: repo} }
