package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
)

// Source gives the manager's own AWS configuration, and a version that changes when it does.
type Source func(context.Context) (cfg aws.Config, version string, err error)

// DefaultChain is the SDK's default chain, which covers IRSA and Pod Identity. The SDK reads the
// shared credentials file only once, so the chain is loaded again whenever that file changes.
func DefaultChain(endpoints Endpoints, options ...func(*config.LoadOptions) error) Source {
	var (
		mu      sync.Mutex
		loaded  aws.Config
		version string
	)
	return func(ctx context.Context) (aws.Config, string, error) {
		// A missing file is normal, and the SDK reports an unreadable one.
		content, _ := os.ReadFile(cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename()))
		latest := fmt.Sprintf("%x", sha256.Sum256(content))

		mu.Lock()
		defer mu.Unlock()
		if latest != version {
			cfg, err := load(ctx, endpoints, options)
			if err != nil {
				return aws.Config{}, "", fmt.Errorf("loading the manager's AWS configuration: %w", err)
			}
			loaded, version = cfg, latest
		}
		return loaded, version, nil
	}
}

// load reads the configuration twice. The SDK sets up IRSA before it has read any endpoint setting,
// so IRSA gets a client that is made from the first result.
func load(ctx context.Context, endpoints Endpoints, options []func(*config.LoadOptions) error) (aws.Config, error) {
	first, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, err
	}
	first.Credentials = aws.AnonymousCredentials{}
	withClient := config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.Client = endpoints.sts(first) })
	return config.LoadDefaultConfig(ctx, append(slices.Clone(options), withClient, config.WithCredentialsCacheOptions(renewEarly))...)
}
