// Package userdata gets a machine's bootstrap data to its instance, and removes it once it has served.
package userdata

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	secretstypes "github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/permission"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/userdata/boothook"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

const (
	// RemovalKey is the key of the step that removes stored data.
	RemovalKey = scope.BootstrapDataKey + "/*"
	// A chunk's key in the journal is chunkPrefix followed by its name.
	chunkPrefix = string(scope.BootstrapDataKey) + "/"
	// maxUserData is EC2's limit, before base64.
	maxUserData = 16 * 1024
)

// Resource returns the ARN pattern, without "arn:<partition>:", of the chunks in a backend.
func Resource(backend infrav1.SecretBackend) string {
	prefix := boothook.Prefix(boothook.Backend(backend), "*")
	if backend == infrav1.SecretBackendSSMParameterStore {
		return "ssm:*:*:parameter" + prefix
	}
	return "secretsmanager:*:*:secret:" + prefix
}

// Permissions returns what the service needs from IAM to use a backend.
func Permissions(backend infrav1.SecretBackend) []permission.Grant {
	actions := append(permission.Methods[SecretsAPI]("secretsmanager"), "secretsmanager:TagResource")
	if backend == infrav1.SecretBackendSSMParameterStore {
		actions = append(permission.Methods[ParametersAPI]("ssm"), "ssm:AddTagsToResource")
	}
	return []permission.Grant{{Name: "StoreBootstrapData", Actions: actions, Resources: []string{Resource(backend)}}}
}

// Service serves one pass over one machine.
type Service struct {
	scope.Machine
	api Clients
}

// New returns the service for one pass.
func New(machine scope.Machine, api Clients) *Service { return &Service{Machine: machine, api: api} }

// Store is the step that prepares the user data. The instance needs it.
func (s *Service) Store() converge.Resource {
	return converge.Step{Name: scope.BootstrapDataKey, Look: s.lookStore}
}

// Removal is the step that removes stored data. List it after the instance. It does not need the
// instance, since it must also run for one that has failed.
func (s *Service) Removal() converge.Resource {
	return converge.Step{Name: RemovalKey, Look: func(ctx context.Context) (converge.Finding, error) {
		dead := s.Found.Instance != nil && s.Found.Instance.State == infrav1.InstanceStateTerminated
		if !s.Joined && !dead && !converge.Deleting(ctx) {
			return converge.Removal(nil), nil
		}
		var changes []converge.Change
		for _, key := range slices.Sorted(maps.Keys(s.Journal.Record().Entries)) {
			if name, isChunk := strings.CutPrefix(string(key), chunkPrefix); isChunk && s.Journal.Entry(key).Phase != intent.Closed {
				changes = append(changes, s.deleteChunk(key, name))
			}
		}
		return converge.Removal(changes), nil
	}}
}

func (s *Service) lookStore(ctx context.Context) (converge.Finding, error) {
	finding := converge.Finding{State: converge.Usable, Owned: true}
	if converge.Deleting(ctx) || s.BootstrapData == nil || s.KnownInstanceID() != "" {
		return finding, nil
	}
	if s.Spec.CloudInit.InsecureSkipSecretsManager {
		return finding, s.setUserData(s.BootstrapData)
	}
	if s.BootstrapData.ForNodeadm() {
		return converge.Failure(infrav1.InvalidConfigurationReason,
			"nodeadm reads its configuration straight from the user data, where anyone who may describe the instance can see it. Set cloudInit.insecureSkipSecretsManager in the machine's template"), nil
	}
	backend := boothook.Backend(s.Spec.CloudInit.SecureSecretsBackend)
	chunks, err := boothook.Split(backend, s.BootstrapData)
	if err != nil {
		return finding, err
	}
	// The name follows from the data, so a chunk that exists is known to hold the right bytes.
	id := s.Journal.Digest(fmt.Sprintf("bootstrap data %x", sha256.Sum256(s.BootstrapData)))
	location := boothook.Location{Backend: backend, Region: s.Region, Prefix: boothook.Prefix(backend, id), Chunks: len(chunks)}
	for n, chunk := range chunks {
		name := location.Name(n)
		if key := converge.Key(chunkPrefix + name); s.Journal.Entry(key).ID == "" {
			finding.State = converge.Incomplete
			finding.Converge = append(finding.Converge, s.createChunk(key, name, chunk))
		}
	}
	stub, err := boothook.Render(location)
	if err != nil {
		return finding, err
	}
	return finding, s.setUserData(stub)
}

func (s *Service) setUserData(data []byte) (err error) {
	// Not every image can unpack it, so it is compressed only on request, or if it would not fit.
	if !ptr.Deref(s.Spec.UncompressedUserData, len(data) <= maxUserData) {
		if data, err = boothook.Gzip(data); err != nil {
			return err
		}
	}
	if len(data) > maxUserData {
		return converge.Problemf(infrav1.InvalidConfigurationReason, "the user data takes %d bytes, and EC2 allows %d. "+
			"Turn off cloudInit.insecureSkipSecretsManager or uncompressedUserData in the machine's template", len(data), maxUserData)
	}
	s.Found.UserData = data
	return nil
}

func isParameter(name string) bool { return strings.HasPrefix(name, "/") }

func subject(name string) string {
	if isParameter(name) {
		return "parameter " + name
	}
	return "secret " + name
}

func (s *Service) createChunk(key converge.Key, name string, chunk []byte) converge.Change {
	set := s.Tags(scope.BootstrapDataKey+converge.Key("/"+s.Name), s.Name, s.Role()).Set
	return converge.Change{Verb: converge.Create, Subject: subject(name), Do: func(ctx context.Context) error {
		return s.Journal.Create(ctx, key, nil, func(token string) (string, error) {
			var err error
			if isParameter(name) {
				_, err = s.api.Parameters.PutParameter(ctx, &ssm.PutParameterInput{
					Name: &name, Type: ssmtypes.ParameterTypeSecureString, Value: aws.String(string(chunk)),
					Tags: tags.To(set, func(key, value *string) ssmtypes.Tag { return ssmtypes.Tag{Key: key, Value: value} }),
				})
			} else {
				_, err = s.api.Secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{
					Name: &name, SecretBinary: chunk, ClientRequestToken: &token,
					Tags: tags.To(set, func(key, value *string) secretstypes.Tag { return secretstypes.Tag{Key: key, Value: value} }),
				})
			}
			// Nobody else can know the name, so an earlier call of ours made it.
			return name, awserr.Ignore(err, "ParameterAlreadyExists", "ResourceExistsException")
		})
	}}
}

func (s *Service) deleteChunk(key converge.Key, name string) converge.Change {
	return converge.Change{Verb: converge.Delete, Subject: subject(name), Do: func(ctx context.Context) error {
		var err error
		if isParameter(name) {
			_, err = s.api.Parameters.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &name})
		} else {
			// By default AWS would keep the secret for 30 days.
			_, err = s.api.Secrets.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: &name, ForceDeleteWithoutRecovery: aws.Bool(true)})
		}
		// Secrets Manager says InvalidRequestException of a secret that it is already deleting.
		if err := awserr.IgnoreNotFound(awserr.Ignore(err, "InvalidRequestException")); err != nil {
			return err
		}
		// A create call whose reply was lost may still be on its way, and a forced deletion of a
		// secret that does not exist succeeds. Such a chunk is deleted again until the doubt has passed.
		if s.Journal.Entry(key).Phase == intent.Open && slices.Contains(s.Journal.Doubts(), key) {
			return nil
		}
		s.Journal.Removed(key, name)
		return nil
	}}
}
