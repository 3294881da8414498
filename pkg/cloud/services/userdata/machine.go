package userdata

import (
	"context"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/userdata/boothook"
	"github.com/drover/drover/pkg/converge"
)

// Machine returns two steps. The first prepares the user data, and the instance needs it. List the second, which
// removes stored data, after the instance. It does not need the instance, since it must also run for one that has failed.
func Machine(m scope.Machine, api Clients) (prepare, removal converge.Resource) {
	s := store{m.Base, api, m.Tags(scope.BootstrapDataKey+converge.Key("/"+m.Name), m.Name, m.Role()).Set}
	prepare = converge.Step{Name: scope.BootstrapDataKey, After: []converge.Key{scope.PreflightKey}, Look: func(ctx context.Context) (finding converge.Finding, err error) {
		data, finding := m.BootstrapData, converge.Finding{State: converge.Usable, Owned: true}
		switch {
		case converge.Deleting(ctx) || data == nil || m.KnownInstanceID() != "":
			return finding, nil
		case m.Spec.CloudInit.InsecureSkipSecretsManager:
		case data.ForNodeadm():
			return converge.Failure(infrav1.InvalidConfigurationReason,
				"nodeadm reads its configuration straight from the user data, where anyone who may describe the instance can see it. Set cloudInit.insecureSkipSecretsManager in the machine's template"), nil
		default:
			data, finding, err = s.put(ctx, data, boothook.Location{Backend: boothook.Backend(m.Spec.CloudInit.SecureSecretsBackend)})
		}
		if err == nil {
			m.Found.UserData, err = fit(data, m.Spec.UncompressedUserData)
		}
		return finding, err
	}}
	return prepare, converge.Step{Name: RemovalKey, Look: func(ctx context.Context) (converge.Finding, error) {
		dead := m.Found.Instance != nil && m.Found.Instance.State == infrav1.InstanceStateTerminated
		return s.remove(func(string) bool { return m.Joined || dead || converge.Deleting(ctx) }), nil
	}}
}
