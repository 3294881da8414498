package network

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/inventory"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

// The keys of the gateways that only some networks have.
const (
	EgressGatewayKey  converge.Key = "egress-only-gateway"
	CarrierGatewayKey converge.Key = "carrier-gateway"
)

// sideGateway is a kind of gateway that is made inside its VPC.
type sideGateway[T any] struct {
	owned.Kind[T]
	// suffix ends its name, field is where the spec may give its ID, and named is that ID.
	suffix, field, named string
	found                *string
	create               func(ctx context.Context, token *string, set tags.Set) (T, error)
	remove               func(ctx context.Context, id *string) error
}

func (s *Service) egressGateway() sideGateway[ec2types.EgressOnlyInternetGateway] {
	type gateway = ec2types.EgressOnlyInternetGateway
	return sideGateway[gateway]{
		Kind:   owned.Kind[gateway]{Base: s.Base, List: &s.View.EgressGateways, Name: string(EgressGatewayKey), Noun: "egress-only gateway"},
		suffix: "eigw", field: "ipv6.egressOnlyInternetGatewayId", named: aws.ToString(ptr.Deref(s.VPC.IPv6, infrav1.IPv6{}).EgressOnlyInternetGatewayID), found: &s.Found.VPC.EgressOnlyInternetGatewayID,
		create: func(ctx context.Context, token *string, set tags.Set) (gateway, error) {
			reply, err := s.api.CreateEgressOnlyInternetGateway(ctx, &ec2.CreateEgressOnlyInternetGatewayInput{
				VpcId: &s.Found.VPC.ID, ClientToken: token, TagSpecifications: set.OnCreate(ec2types.ResourceTypeEgressOnlyInternetGateway),
			})
			if err != nil {
				return gateway{}, err
			}
			return *reply.EgressOnlyInternetGateway, nil
		},
		remove: func(ctx context.Context, id *string) error {
			_, err := s.api.DeleteEgressOnlyInternetGateway(ctx, &ec2.DeleteEgressOnlyInternetGatewayInput{EgressOnlyInternetGatewayId: id})
			return err
		},
	}
}

func (s *Service) carrierGateway() sideGateway[ec2types.CarrierGateway] {
	type gateway = ec2types.CarrierGateway
	return sideGateway[gateway]{
		Kind: owned.Kind[gateway]{
			Base: s.Base, List: &s.View.CarrierGateways, Name: string(CarrierGatewayKey), Noun: "carrier gateway",
			Gone: func(g gateway) bool { return strings.HasPrefix(string(g.State), "delet") },
		},
		suffix: "igw", field: "carrierGatewayId", named: aws.ToString(s.VPC.CarrierGatewayID), found: &s.Found.VPC.CarrierGatewayID,
		create: func(ctx context.Context, token *string, set tags.Set) (gateway, error) {
			reply, err := s.api.CreateCarrierGateway(ctx, &ec2.CreateCarrierGatewayInput{VpcId: &s.Found.VPC.ID, ClientToken: token, TagSpecifications: set.OnCreate(ec2types.ResourceTypeCarrierGateway)})
			if err != nil {
				return gateway{}, err
			}
			return *reply.CarrierGateway, nil
		},
		remove: func(ctx context.Context, id *string) error {
			_, err := s.api.DeleteCarrierGateway(ctx, &ec2.DeleteCarrierGatewayInput{CarrierGatewayId: id})
			return err
		},
	}
}

// steps makes the gateway if it is needed in a VPC of ours, and checks the one that the spec names.
func (g sideGateway[T]) steps(s *Service, needed bool) []converge.Resource {
	if needed = needed && s.managed; !needed && g.named == "" {
		return nil
	}
	key := converge.Key(g.Name)
	wanted := s.Tags(key, s.name(g.suffix), commonRole)
	return []converge.Resource{converge.Step{Name: key, After: []converge.Key{scope.VPCKey}, Look: func(ctx context.Context) (converge.Finding, error) {
		all, err := g.List.InVPC(ctx, s.Found.VPC.ID)
		switch all = slices.DeleteFunc(all, func(item T) bool { return g.Gone != nil && g.Gone(item) }); {
		case err != nil:
			return converge.Finding{}, err
		case g.named != "" && !slices.ContainsFunc(all, func(item T) bool { return g.List.ID(item) == g.named }):
			return converge.Failure(infrav1.InvalidConfigurationReason, "%s %s is not in VPC %s. Correct or remove spec.network.vpc.%s", g.Noun, g.named, s.Found.VPC.ID, g.field), nil
		case len(all) == 0:
			return g.Absent(ctx, key, s.name(g.suffix), func(ctx context.Context, token string) (T, error) {
				item, err := g.create(ctx, &token, wanted.Set)
				return inventory.WithEC2Tags(item, wanted.Set), err
			})
		}
		// A VPC has only one, which may be the user's.
		if *g.found, s.ids[key] = g.List.ID(all[0]), g.List.ID(all[0]); !s.Owner.Owns(g.List.Tags(all[0])) {
			return converge.Finding{State: converge.Usable}, nil
		}
		s.Journal.Found(key, *g.found)
		return usable(s, g.Kind, key, all[0], wanted), nil
	}}}
}

// sweep removes a gateway that is not in use. It costs a network that has never had one no call.
func (g sideGateway[T]) sweep(s *Service, mayExist bool, after []converge.Key) []converge.Resource {
	if phase := s.Journal.Entry(converge.Key(g.Name)).Phase; !mayExist && (phase == "" || phase == intent.Closed) {
		return nil
	}
	return []converge.Resource{g.Sweep(after, func(item T) []converge.Change {
		if s.inUse(g.List.ID(item)) {
			return nil
		}
		return []converge.Change{g.Delete(item, g.remove)}
	})}
}

func (g sideGateway[T]) inherit(ctx context.Context, s *Service, estate *owned.Estate) error {
	return inheritInVPC(ctx, s, estate, g.Kind, func(T) converge.Key { return converge.Key(g.Name) })
}
