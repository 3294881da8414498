package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drover/drover/test/lab"
	"github.com/drover/drover/test/lab/census"
	"github.com/drover/drover/test/lab/kube"
)

// cleanUpTime is enough for an EKS cluster with its pools.
const cleanUpTime = 90 * time.Minute

// checkConsent makes sure that the user has named the account which the tests will use. Without that it calls nothing.
func checkConsent(ctx context.Context) (aws.Config, error) {
	named := os.Getenv("DROVER_E2E_ACCOUNT")
	if named == "" {
		return aws.Config{}, errors.New("these tests create clusters in a real AWS account, and cost money. To agree, set DROVER_E2E_ACCOUNT to that account's ID")
	}
	if _, err := os.Stat(os.Getenv("DROVER_E2E_CNI")); err != nil {
		return aws.Config{}, errors.New("set DROVER_E2E_CNI to the path of a CNI's manifest, without which no kubeadm node becomes ready")
	}
	own, err := config.LoadDefaultConfig(ctx, config.WithRegion(lab.Region))
	if err := errors.Join(err, checkManagerCredentials()); err != nil {
		return own, err
	}
	managers, err := managersConfig(ctx, own)
	if err != nil {
		return own, err
	}
	return own, cmp.Or(checkAccount(ctx, own, "your credentials", named), checkAccount(ctx, managers, "those in "+credentialsVariable, named))
}

// managersConfig returns a configuration with the key that the manager will get.
func managersConfig(ctx context.Context, own aws.Config) (aws.Config, error) {
	dir, err := os.MkdirTemp("", "drover-")
	if err != nil {
		return own, err
	}
	defer os.RemoveAll(dir)
	text, _ := base64.StdEncoding.DecodeString(os.Getenv(credentialsVariable)) // It has been checked.
	writeErr := kube.WriteFiles(dir, map[string][]byte{"credentials": text})
	profile, err := config.LoadSharedConfigProfile(ctx, "default", func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = []string{}, []string{filepath.Join(dir, "credentials")}
	})
	own.Credentials = credentials.StaticCredentialsProvider{Value: profile.Credentials}
	return own, errors.Join(writeErr, err)
}

func checkAccount(ctx context.Context, cfg aws.Config, whose, named string) error {
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return fmt.Errorf("%s do not work: %w", whose, err)
	}
	if account := aws.ToString(caller.Account); account != named {
		return fmt.Errorf("%s are for account %s, and DROVER_E2E_ACCOUNT names %s", whose, account, named)
	}
	return nil
}

// runScenarios cleans up however the tests end, also after an interrupt.
func runScenarios(ctx context.Context) error {
	account, err := checkConsent(ctx)
	if err != nil {
		return err
	}
	attached, err := forTests.up(ctx)
	if err != nil {
		return err
	}
	// One at a time, since a new account has five Elastic IPs and a cluster takes three.
	tests := command(ctx, "go", "test", "-count=1", "-timeout=5h", "-parallel=1", "-v", "-run=^TestScenario", "./test/e2e")
	tests.Env = append(os.Environ(), "DROVER_ATTACH="+attached.Dir, "LAB_RELEASE="+attached.Release)
	verdict := tests.Run()

	fmt.Println("Cleaning up. Do not end this, or resources may stay in AWS")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	if err := cleanUp(ctx, attached.Client, account); err != nil {
		return errors.Join(verdict, fmt.Errorf("%w\nThe kind cluster stays. Its kubeconfig is in %s", err, attached.Dir))
	}
	return errors.Join(verdict, forTests.down())
}

func cleanUp(ctx context.Context, c client.Client, account aws.Config) error {
	if err := lab.DeleteClusters(ctx, c, lab.AttachedPrefix); err != nil {
		return fmt.Errorf("the tests' Clusters have not all gone, so see to them in the kind cluster: %w", err)
	}
	left, err := census.Take(ctx, account)
	if left = slices.DeleteFunc(left, func(r census.Resource) bool { return !strings.HasPrefix(r.Tags[census.OwnerTag], lab.AttachedPrefix) }); len(left) > 0 {
		var table strings.Builder
		return errors.Join(left.Print(&table), fmt.Errorf("the tests have left these in AWS. Delete them by hand:\n%s", &table))
	}
	return err
}
