package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
)

// Source gives the manager's own AWS configuration, and a version that changes when it does.
type Source func(context.Context) (cfg aws.Config, version string, err error)

// Fixed is a Source that never changes.
func Fixed(cfg aws.Config) Source {
	return func(context.Context) (aws.Config, string, error) { return cfg, "fixed", nil }
}

// DefaultChain is the SDK's default chain, which covers IRSA and Pod Identity. The SDK reads the
// shared credentials file only once, so the chain is loaded again whenever that file changes.
func DefaultChain() Source {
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
			cfg, err := config.LoadDefaultConfig(ctx)
			if err != nil {
				return aws.Config{}, "", fmt.Errorf("loading the manager's AWS configuration: %w", err)
			}
			loaded, version = cfg, latest
		}
		return loaded, version, nil
	}
}
