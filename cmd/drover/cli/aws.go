package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"
)

var errNoRegion = errors.New("no region is set. Pass --region, or set AWS_REGION")

// awsFlags choose the account and region of a command.
type awsFlags struct{ region, profile string }

func (f *awsFlags) define(set *pflag.FlagSet) {
	set.StringVar(&f.region, "region", "", "the AWS region")
	set.StringVar(&f.profile, "profile", "", "the profile in your AWS configuration")
}

// load reads the user's AWS configuration. The flag's region wins, then the file's, then the environment's.
func (f *awsFlags) load(ctx context.Context, fileRegion string) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(cmp.Or(f.region, fileRegion)), config.WithSharedConfigProfile(f.profile))
	cfg.Region = cmp.Or(cfg.Region, os.Getenv("DEFAULT_AWS_REGION"))
	return cfg, err
}
