// Drover's command line sets up AWS accounts for the manager.
package main

import (
	"context"
	"os"
	"os/signal"

	"github.com/drover/drover/cmd/drover/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := cli.New().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}
