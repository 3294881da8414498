package network

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/converge"
)

func addressKey(host subnet) converge.Key {
	return converge.Key(AddressKind + "/" + host.AvailabilityZone)
}

func natKey(host subnet) converge.Key {
	return converge.Key(NATGatewayKind + "/" + host.AvailabilityZone)
}

// natGone is true of gateways that AWS lists for about an hour after they have ceased to exist.
func natGone(nat ec2types.NatGateway) bool {
	return nat.State == ec2types.NatGatewayStateDeleted || nat.State == ec2types.NatGatewayStateFailed
}

func (s *Service) natSteps(entries layout) []converge.Resource {
	var steps []converge.Resource
	for _, host := range entries.natHosts() {
		steps = append(steps, s.address(host), s.natGateway(host))
	}
	return steps
}

func (s *Service) reportNATAddress(ip string) {
	if ip != "" {
		s.Found.NatGatewaysIPs = slices.Compact(slices.Sorted(slices.Values(append(s.Found.NatGatewaysIPs, ip))))
	}
}

func (s *Service) address(host subnet) converge.Step {
	key := addressKey(host)
	wanted := s.Tags(key, s.name("eip-"+commonRole), commonRole)
	return converge.Step{Name: key, After: []converge.Key{scope.VPCKey}, Look: func(ctx context.Context) (converge.Finding, error) {
		address, err := s.addresses.FindBy(ctx, key, func(a ec2types.Address) bool {
			return s.addresses.Key(a) == key && a.AssociationId != nil && *a.AssociationId != ""
		})
		if err == nil && address == nil {
			address, err = s.addresses.Find(ctx, key)
		}
		if err != nil {
			return converge.Finding{}, err
		}
		if address == nil && s.Provisioned() && s.Journal.Entry(key).Phase != intent.Open {
			if held := s.Checks.Hold(ctx, "a new NAT gateway", s.Demands()...); held != nil {
				return *held, nil
			}
		}
		if address == nil {
			return s.addresses.Absent(ctx, key, "for zone "+host.AvailabilityZone, func(ctx context.Context, token string) (ec2types.Address, error) {
				set := withIntent(wanted, token)
				reply, err := s.api.AllocateAddress(ctx, &ec2.AllocateAddressInput{
					Domain: ec2types.DomainTypeVpc, TagSpecifications: set.OnCreate(ec2types.ResourceTypeElasticIp),
				})
				if err != nil {
					return ec2types.Address{}, err
				}
				return ec2types.Address{AllocationId: reply.AllocationId, PublicIp: reply.PublicIp, Tags: set.EC2()}, nil
			})
		}
		s.reportNATAddress(aws.ToString(address.PublicIp))
		return usable(s, s.addresses, key, *address, wanted), nil
	}}
}

func (s *Service) natGateway(host subnet) converge.Step {
	key := natKey(host)
	wanted := s.Tags(key, s.name("nat"), commonRole)
	after := []converge.Key{host.key(), addressKey(host), scope.InternetGatewayKey}
	return converge.Step{Name: key, After: after, Look: func(ctx context.Context) (converge.Finding, error) {
		nat, err := s.nats.Find(ctx, key)
		switch {
		case err != nil:
			return converge.Finding{}, err
		case nat == nil:
			return s.absentNAT(ctx, host)
		case nat.State != ec2types.NatGatewayStateAvailable:
			return converge.Waiting("%s in zone %s is %s", s.nats.Subject(*nat), host.AvailabilityZone, nat.State), nil
		}
		if subnetID := s.ids[host.key()]; aws.ToString(nat.SubnetId) == subnetID {
			s.statusOf(subnetID).NatGatewayID = aws.ToString(nat.NatGatewayId)
		}
		return usable(s, s.nats, key, *nat, wanted), nil
	}}
}

func (s *Service) absentNAT(ctx context.Context, host subnet) (converge.Finding, error) {
	key := natKey(host)
	listed, err := s.View.NATGateways.Owned(ctx, s.Owner)
	if err != nil {
		return converge.Finding{}, err
	}
	for _, nat := range listed {
		if id := aws.ToString(nat.NatGatewayId); id == s.Journal.Entry(key).ID && converge.Fresh(ctx) {
			s.Journal.Removed(key, id)
			if nat.State == ec2types.NatGatewayStateFailed {
				// Reporting it as an error makes the next attempt wait its turn.
				return converge.Finding{}, converge.Problemf(infrav1.NatGatewayFailedReason, "%s in zone %s failed: %s: %s. Drover will make another",
					s.nats.Subject(nat), host.AvailabilityZone, aws.ToString(nat.FailureCode), aws.ToString(nat.FailureMessage))
			}
		}
	}
	params := s.Journal.Replay(key)
	if params == nil {
		params = intent.Params{"subnet": s.ids[host.key()], "address": s.ids[addressKey(host)]}
	}
	set := s.Tags(key, s.name("nat"), commonRole).Set
	return s.nats.AbsentWith(ctx, key, "in zone "+host.AvailabilityZone, params, func(ctx context.Context, token string) (ec2types.NatGateway, error) {
		reply, err := s.api.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{
			SubnetId: aws.String(params["subnet"]), AllocationId: aws.String(params["address"]), ClientToken: &token,
			TagSpecifications: set.OnCreate(ec2types.ResourceTypeNatgateway),
		})
		if err != nil {
			return ec2types.NatGateway{}, err
		}
		reply.NatGateway.Tags = set.EC2()
		return *reply.NatGateway, nil
	})
}

func (s *Service) removeNAT(nat ec2types.NatGateway) []converge.Change {
	if nat.State == ec2types.NatGatewayStateDeleting {
		return nil
	}
	change := s.nats.Delete(nat, func(ctx context.Context, id *string) error {
		_, err := s.api.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: id})
		return err
	})
	change.Async = true
	return []converge.Change{change}
}

// natSweep removes the gateways for which remove is true, and is busy until AWS has finished.
func (s *Service) natSweep(after []converge.Key, remove func(ec2types.NatGateway) bool) converge.Step {
	step := s.nats.Sweep(after, only(remove, s.removeNAT))
	look := step.Look
	step.Look = func(ctx context.Context) (converge.Finding, error) {
		finding, err := look(ctx)
		if err != nil {
			return finding, err
		}
		nats, err := s.nats.All(ctx)
		for _, nat := range nats {
			if remove(nat) {
				finding.State, finding.Why = converge.Busy, s.nats.Subject(nat)+" is being deleted"
			}
		}
		return finding, err
	}
	return step
}

func (s *Service) removeAddress(address ec2types.Address) []converge.Change {
	return []converge.Change{s.addresses.Delete(address, func(ctx context.Context, id *string) error {
		_, err := s.api.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: id})
		// AWS answers AuthFailure both for an address that a deleted gateway has yet to let go, and for
		// one that is already released and someone else's. The next listing tells them apart.
		if awserr.Is(err, "AuthFailure", "InvalidIPAddress.InUse") {
			return &awserr.LagError{Err: err}
		}
		return err
	})}
}
