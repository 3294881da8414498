package network

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/converge"
)

func isMain(table ec2types.RouteTable) bool {
	return slices.ContainsFunc(table.Associations, func(a ec2types.RouteTableAssociation) bool { return aws.ToBool(a.Main) })
}

func inForce(association ec2types.RouteTableAssociation) bool {
	return association.AssociationState == nil ||
		association.AssociationState.State == ec2types.RouteTableAssociationStateCodeAssociated ||
		association.AssociationState.State == ec2types.RouteTableAssociationStateCodeAssociating
}

func associationWith(table ec2types.RouteTable, subnetID string) *ec2types.RouteTableAssociation {
	for _, association := range table.Associations {
		if aws.ToString(association.SubnetId) == subnetID && inForce(association) {
			return &association
		}
	}
	return nil
}

func defaultRoute(table ec2types.RouteTable) *ec2types.Route {
	for _, route := range table.Routes {
		if aws.ToString(route.DestinationCidrBlock) == infrav1.AnyIPv4 {
			return &route
		}
	}
	return nil
}

func (s *Service) routeSteps(entries layout) []converge.Resource {
	public := converge.Barrier{Name: scope.PublicRoutesKey, Members: []converge.Key{scope.VPCKey}}
	var steps []converge.Resource
	for _, entry := range entries.made() {
		via := scope.InternetGatewayKey
		if !entry.IsPublic {
			// With no public subnet of ours there is no NAT gateway, and the way out is the user's to add.
			via = ""
			if host, ok := entries.natHost(entry.AvailabilityZone); ok {
				via = natKey(host)
			}
		}
		step := s.routeTable(entry, via)
		steps = append(steps, step)
		if entry.IsPublic {
			public.Members = append(public.Members, step.Name)
		}
	}
	return append(steps, public)
}

// routeTable gives a subnet a table of its own. Routes other than the default one are left alone.
func (s *Service) routeTable(entry subnet, via converge.Key) converge.Step {
	key := converge.Key(RouteTableKind + "/" + entry.CidrBlock)
	name := s.name("rt-" + entry.role() + "-" + entry.AvailabilityZone)
	wanted := s.Tags(key, name, commonRole, s.CloudProviderTag())
	return converge.Step{Name: key, After: []converge.Key{entry.key(), via}, Look: func(ctx context.Context) (converge.Finding, error) {
		table, err := s.tables.Find(ctx, key)
		if err != nil {
			return converge.Finding{}, err
		}
		if table == nil {
			return s.tables.Absent(ctx, key, name, func(ctx context.Context, token string) (ec2types.RouteTable, error) {
				reply, err := s.api.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{
					VpcId: &s.Found.VPC.ID, ClientToken: &token, TagSpecifications: wanted.Set.OnCreate(ec2types.ResourceTypeRouteTable),
				})
				if err != nil {
					return ec2types.RouteTable{}, err
				}
				reply.RouteTable.Tags = wanted.Set.EC2()
				return *reply.RouteTable, nil
			})
		}
		subnetID := s.ids[entry.key()]
		s.statusOf(subnetID).RouteTableID = aws.ToString(table.RouteTableId)
		finding := usable(s, s.tables, key, *table, wanted)
		if associationWith(*table, subnetID) == nil {
			require(&finding, s.associate(*table, subnetID))
		}
		// The route goes in first, so that the subnet never uses a table that leads nowhere.
		if route := defaultRoute(*table); via != "" && (route == nil || routeTarget(*route) != s.ids[via]) {
			require(&finding, s.setDefaultRoute(*table, route, s.ids[via], entry.IsPublic))
		}
		return finding, nil
	}}
}

func routeTarget(route ec2types.Route) string {
	return cmp.Or(aws.ToString(route.NatGatewayId), aws.ToString(route.GatewayId), aws.ToString(route.TransitGatewayId),
		aws.ToString(route.NetworkInterfaceId), aws.ToString(route.VpcPeeringConnectionId), "another target")
}

func (s *Service) setDefaultRoute(table ec2types.RouteTable, current *ec2types.Route, target string, public bool) converge.Change {
	var gateway, nat *string
	if public {
		gateway = &target
	} else {
		nat = &target
	}
	everywhere := aws.String(infrav1.AnyIPv4)
	change := converge.Change{Verb: converge.Update, Subject: s.tables.Subject(table), Field: "default route", To: target}
	if current == nil {
		change.Do = func(ctx context.Context) error {
			_, err := s.api.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: everywhere, GatewayId: gateway, NatGatewayId: nat})
			return awserr.AsLag(err, "RouteAlreadyExists")
		}
		return change
	}
	change.From = routeTarget(*current)
	change.Do = func(ctx context.Context) error {
		_, err := s.api.ReplaceRoute(ctx, &ec2.ReplaceRouteInput{RouteTableId: table.RouteTableId, DestinationCidrBlock: everywhere, GatewayId: gateway, NatGatewayId: nat})
		return awserr.AsLag(err)
	}
	return change
}

func (s *Service) associate(table ec2types.RouteTable, subnetID string) converge.Change {
	return converge.Change{Verb: converge.Update, Subject: s.tables.Subject(table), Field: "subnets", To: subnetID, Do: func(ctx context.Context) error {
		_, err := s.api.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: table.RouteTableId, SubnetId: &subnetID})
		if !awserr.Is(err, "Resource.AlreadyAssociated") {
			return awserr.AsLag(err)
		}
		tables, readErr := s.View.RouteTables.InVPC(ctx, s.Found.VPC.ID)
		if readErr != nil {
			return readErr
		}
		other := tableOf(tables, subnetID)
		association := associationWith(other, subnetID)
		if association == nil || aws.ToString(other.RouteTableId) == aws.ToString(table.RouteTableId) {
			return &awserr.LagError{Err: err}
		}
		_, err = s.api.ReplaceRouteTableAssociation(ctx, &ec2.ReplaceRouteTableAssociationInput{
			AssociationId: association.RouteTableAssociationId, RouteTableId: table.RouteTableId,
		})
		return awserr.AsLag(err)
	}}
}

func (s *Service) removeTable(table ec2types.RouteTable) []converge.Change {
	return []converge.Change{s.tables.Delete(table, func(ctx context.Context, id *string) error {
		_, err := s.api.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: id})
		return err
	})}
}

// tableBlockers lists the subnets, other than ours, that someone has associated with a table.
func (s *Service) tableBlockers(ctx context.Context, id string) ([]string, error) {
	table, err := s.View.RouteTables.ByID(ctx, id)
	if err != nil || table == nil {
		return nil, err
	}
	subnets, err := s.View.Subnets.InVPC(ctx, aws.ToString(table.VpcId))
	var blockers []string
	for _, subnet := range subnets {
		if associationWith(*table, aws.ToString(subnet.SubnetId)) != nil && !s.Owner.Owns(s.View.Subnets.Tags(subnet)) {
			blockers = append(blockers, s.subnets.Subject(subnet))
		}
	}
	if isMain(*table) {
		blockers = append(blockers, "its VPC, as the main route table")
	}
	return blockers, err
}
