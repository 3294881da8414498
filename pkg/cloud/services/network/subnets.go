package network

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
)

func (s *Service) subnetSteps(entries layout) []converge.Resource {
	all := converge.Barrier{Name: scope.SubnetsKey, Members: []converge.Key{scope.VPCKey}}
	var steps []converge.Resource
	for _, entry := range entries {
		all.Members = append(all.Members, entry.key())
		if entry.supplied {
			steps = append(steps, s.suppliedSubnet(entry))
		} else {
			steps = append(steps, s.managedSubnet(entry))
		}
	}
	return append(steps, all)
}

// loadBalancerTag tells in-cluster controllers which load balancers may go in a subnet.
func loadBalancerTag(public bool) tags.Set {
	if public {
		return tags.Set{tags.PublicELBKey: "1"}
	}
	return tags.Set{tags.InternalELBKey: "1"}
}

// statusOf returns a subnet's place in the status. The pointer is good until the next call.
func (s *Service) statusOf(id string) *infrav1.SubnetStatus {
	i := slices.IndexFunc(s.Found.Subnets, func(status infrav1.SubnetStatus) bool { return status.ResourceID == id })
	if i < 0 {
		i, s.Found.Subnets = len(s.Found.Subnets), append(s.Found.Subnets, infrav1.SubnetStatus{ResourceID: id})
	}
	return &s.Found.Subnets[i]
}

func (s *Service) reportSubnet(entry subnet, found ec2types.Subnet, public bool) *infrav1.SubnetStatus {
	if free := found.AvailableIpAddressCount; free != nil {
		s.free[aws.ToString(found.SubnetId)] = *free
	}
	status := s.statusOf(aws.ToString(found.SubnetId))
	status.ID, status.IsPublic = cmp.Or(entry.ID, status.ResourceID), public
	status.CidrBlock, status.AvailabilityZone = aws.ToString(found.CidrBlock), aws.ToString(found.AvailabilityZone)
	return status
}

// FreeAddresses returns how many the fullest subnet has. It keeps to the last figure while that is close, or every pod would cause a write.
func (s *Service) FreeAddresses(last *int32) *int32 {
	if len(s.free) == 0 {
		return last
	}
	free := slices.Min(slices.Collect(maps.Values(s.free)))
	if last != nil && max(free-*last, *last-free)*10 < *last {
		return last
	}
	return &free
}

func (s *Service) managedSubnet(entry subnet) converge.Step {
	key, own := entry.key(), tags.Set(entry.Tags)
	name := entry.ID
	if name == "" || name == entry.AWSID() {
		name = s.name("subnet-" + entry.role() + "-" + entry.AvailabilityZone)
	}
	wanted := s.Tags(key, name, entry.role(), s.CloudProviderTag(), loadBalancerTag(entry.IsPublic), own)
	wanted.Dropped = slices.Concat(wanted.Dropped, loadBalancerTag(!entry.IsPublic).Keys(), s.Journal.Claim("subnet-tags/"+entry.CidrBlock, own.Keys()))

	return converge.Step{Name: key, After: []converge.Key{scope.VPCKey}, Look: func(ctx context.Context) (converge.Finding, error) {
		// The range identifies a subnet, so an entry can be renamed without a new subnet.
		found, err := s.subnets.FindBy(ctx, key, func(n ec2types.Subnet) bool {
			return aws.ToString(n.VpcId) == s.Found.VPC.ID && aws.ToString(n.CidrBlock) == entry.CidrBlock
		})
		switch {
		case err != nil:
			return converge.Finding{}, err
		case found == nil:
			return s.subnets.Absent(ctx, key, name, func(ctx context.Context, _ string) (ec2types.Subnet, error) {
				return s.createSubnet(ctx, entry, wanted.Set)
			})
		case aws.ToString(found.AvailabilityZone) != entry.AvailabilityZone:
			return converge.Failure(infrav1.InvalidConfigurationReason, "%s (%s) is in zone %s and cannot move to %s. Give the new subnet another range",
				s.subnets.Subject(*found), entry.CidrBlock, aws.ToString(found.AvailabilityZone), entry.AvailabilityZone), nil
		case found.State != ec2types.SubnetStateAvailable:
			return converge.Waiting("%s is %s", s.subnets.Subject(*found), found.State), nil
		}
		s.reportSubnet(entry, *found, entry.IsPublic)
		finding := usable(s, s.subnets, key, *found, wanted)
		if aws.ToBool(found.MapPublicIpOnLaunch) != entry.IsPublic {
			finding.Converge = append(finding.Converge, s.mapPublicAddresses(*found, entry.IsPublic))
		}
		return finding, nil
	}}
}

func (s *Service) createSubnet(ctx context.Context, entry subnet, set tags.Set) (ec2types.Subnet, error) {
	reply, err := s.api.CreateSubnet(ctx, &ec2.CreateSubnetInput{
		VpcId: &s.Found.VPC.ID, CidrBlock: &entry.CidrBlock, AvailabilityZone: &entry.AvailabilityZone,
		TagSpecifications: set.OnCreate(ec2types.ResourceTypeSubnet),
	})
	if err != nil {
		return ec2types.Subnet{}, err
	}
	reply.Subnet.Tags = set.EC2()
	return *reply.Subnet, nil
}

func (s *Service) mapPublicAddresses(found ec2types.Subnet, on bool) converge.Change {
	word := map[bool]string{true: "true", false: "false"}
	return converge.Change{
		Verb: converge.Update, Subject: s.subnets.Subject(found), Field: "mapPublicIpOnLaunch", From: word[!on], To: word[on],
		Do: func(ctx context.Context) error {
			_, err := s.api.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{
				SubnetId: found.SubnetId, MapPublicIpOnLaunch: &ec2types.AttributeBooleanValue{Value: &on},
			})
			return awserr.AsLag(err)
		},
	}
}

func (s *Service) removeSubnet(found ec2types.Subnet) []converge.Change {
	return []converge.Change{s.subnets.Delete(found, func(ctx context.Context, id *string) error {
		_, err := s.api.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: id})
		if err == nil && !converge.Deleting(ctx) {
			// Its route table is now free to go.
			s.View.Expire()
		}
		return err
	})}
}
