package tui

// RunWith lets a test give the view a size, and read its screen.
var RunWith = runWith
