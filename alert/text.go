package alert

import "crosstalk/internal/base/receiver"

// Printable makes outside text safe on one line of a terminal or an alert.
// Line breaks become spaces, and other controls, those that reorder text
// included, become U+FFFD.
func Printable(text string) string { return receiver.Printable(text) }
