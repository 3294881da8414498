// Drover's command line shows a fleet, and sets up AWS accounts for the manager.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/drover/drover/cmd/drover/cli"
)

func main() {
	// What the reconcilers would log is in the output.
	ctrl.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := cli.New().ExecuteContext(ctx)
	stop()
	if code, is := errors.AsType[cli.ExitError](err); is {
		os.Exit(int(code))
	} else if err != nil {
		os.Exit(1)
	}
}
