// Package tools finds what hack/install-tools.sh has installed.
package tools

import (
	"fmt"
	"os"
	"path/filepath"
)

// BinDir returns the directory in which every installed program is linked.
func BinDir() string {
	return filepath.Join(cacheDir(), "bin")
}

// Path returns the absolute path of an installed program.
func Path(name string) (string, error) {
	return installed(filepath.Join(BinDir(), name))
}

// SharedDir returns the directory of an installed set of data files.
func SharedDir(name string) (string, error) {
	return installed(filepath.Join(cacheDir(), "share", name))
}

func installed(path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not installed; run hack/install-tools.sh: %w", filepath.Base(path), err)
	}
	return path, nil
}

// cacheDir mirrors the script on every platform, which os.UserCacheDir does not.
func cacheDir() string {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "drover")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "drover")
}
