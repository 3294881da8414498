// Package version says which build this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker for a release.
var release string

// Get returns the release, or else the version that Go has stamped from the checkout.
func Get() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}
