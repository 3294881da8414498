//go:build !linux

package process

import "syscall"

// childAttributes leaves the child in our process group: without a parent-death
// signal, that is what ends it on Ctrl-C.
func childAttributes() *syscall.SysProcAttr { return nil }
