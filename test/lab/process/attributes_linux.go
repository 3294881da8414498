package process

import "syscall"

// childAttributes ties the child's life to ours. Its own process group keeps a
// terminal's Ctrl-C from reaching it before the lab can stop things in order.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
