package scope

import (
	"cmp"
	"slices"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/names"
)

// Role is the input for an IAM role that a service of AWS assumes.
type Role struct {
	Base
	Name string
	// MayCreate allows Drover to make the role if it does not exist.
	MayCreate bool
	// Service is the principal that a new role trusts.
	Service string
	Options infrav1.RoleOptions
	// Policies are the ARNs of all that a role of ours should have.
	Policies []string
	// Shared is true while another object of the cluster names the role too. The last one deletes it.
	Shared bool
	// ARN is filled in once the role has been observed.
	ARN *string
}

func newRole(base Base, options infrav1.RoleOptions, mayCreate bool, service string, awsPolicies ...string) Role {
	role := Role{Base: base, MayCreate: mayCreate, Service: service, Options: options, Policies: slices.Clone(options.RoleAdditionalPolicies), ARN: new(string)}
	for _, name := range awsPolicies {
		role.Policies = append(role.Policies, "arn:"+names.Partition(base.Region)+":iam::aws:policy/"+name)
	}
	return role
}

const roleNote = "role"

// choose settles the name once, since EKS cannot change a role and the gate can be switched.
func (r *Role) choose(given, generated, standard string) {
	r.Name = cmp.Or(given, r.Journal.Note(roleNote), map[bool]string{true: generated, false: standard}[r.MayCreate])
	if given == "" && (r.MayCreate || r.Journal.Record().MayHoldResources()) {
		r.Journal.SetNote(roleNote, r.Name)
	}
}
