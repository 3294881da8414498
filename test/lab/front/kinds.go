package front

import (
	"slices"
	"time"
)

// kind describes one kind of resource to the rules.
type kind struct {
	service, create, describe string
	// idField is the element with its ID, in the replies of both calls.
	idField      string
	resourceType string
	notFound     string
	// quotaCode is the error for one too many.
	quotaCode string
	// startsIn is how long AWS takes to make it ready.
	startsIn time.Duration
}

var kinds = []kind{
	{ec2Service, "CreateVpc", "DescribeVpcs", "vpcId", "vpc", "InvalidVpcID.NotFound", "VpcLimitExceeded", 0},
	{ec2Service, "CreateSubnet", "DescribeSubnets", "subnetId", "subnet", "InvalidSubnetID.NotFound", "SubnetLimitExceeded", 0},
	{ec2Service, "CreateInternetGateway", "DescribeInternetGateways", "internetGatewayId", "internet-gateway", "InvalidInternetGatewayID.NotFound", "InternetGatewayLimitExceeded", 0},
	{ec2Service, "AllocateAddress", "DescribeAddresses", "allocationId", "elastic-ip", "InvalidAllocationID.NotFound", "AddressLimitExceeded", 0},
	{ec2Service, "CreateNatGateway", "DescribeNatGateways", "natGatewayId", "natgateway", "NatGatewayNotFound", "NatGatewayLimitExceeded", 2 * time.Minute},
	{ec2Service, "CreateRouteTable", "DescribeRouteTables", "routeTableId", "route-table", "InvalidRouteTableID.NotFound", "RouteTableLimitExceeded", 0},
	{ec2Service, "CreateSecurityGroup", "DescribeSecurityGroups", "groupId", "security-group", "InvalidGroup.NotFound", "SecurityGroupLimitExceeded", 0},
	{ec2Service, "RunInstances", "DescribeInstances", "instanceId", "instance", "InvalidInstanceID.NotFound", "InstanceLimitExceeded", 20 * time.Second},
	{ec2Service, "CreateLaunchTemplate", "DescribeLaunchTemplates", "launchTemplateId", "launch-template", "InvalidLaunchTemplateId.NotFound", "LaunchTemplateLimitExceeded", 0},
	{ec2Service, "CreateEgressOnlyInternetGateway", "DescribeEgressOnlyInternetGateways", "egressOnlyInternetGatewayId", "egress-only-internet-gateway", "InvalidGatewayID.NotFound", "ResourceLimitExceeded", 0},
	{ec2Service, "CreateCarrierGateway", "DescribeCarrierGateways", "carrierGatewayId", "carrier-gateway", "InvalidCarrierGatewayID.NotFound", "CarrierGatewayLimitExceeded", 0},
	{ec2Service, "AllocateHosts", "DescribeHosts", "hostId", "dedicated-host", "InvalidHostID.NotFound", "HostLimitExceeded", 0},
	{classicService, "CreateLoadBalancer", "DescribeLoadBalancers", "LoadBalancerName", "loadbalancer", "LoadBalancerNotFound", "TooManyLoadBalancers", 0},
	{elbv2Service, "CreateLoadBalancer", "DescribeLoadBalancers", "LoadBalancerArn", "loadbalancer/net", "LoadBalancerNotFound", "TooManyLoadBalancers", 165 * time.Second},
	{elbv2Service, "CreateTargetGroup", "DescribeTargetGroups", "TargetGroupArn", "targetgroup", "TargetGroupNotFound", "TooManyTargetGroups", 0},
}

func findKind(match func(kind) bool) *kind {
	if i := slices.IndexFunc(kinds, match); i >= 0 {
		return &kinds[i]
	}
	return nil
}

func kindCreatedBy(c *call) *kind {
	return findKind(func(k kind) bool { return c.is(k.service, k.create) })
}

func kindDescribedBy(c *call) *kind {
	return findKind(func(k kind) bool { return c.is(k.service, k.describe) })
}

// createdIDs returns the IDs of what a successful create call made.
func (k *kind) createdIDs(c *call, answer *reply) []string {
	if k.service == classicService {
		return []string{c.form.Get("LoadBalancerName")}
	}
	if k.create == "AllocateHosts" {
		return []string{answer.xml().first("item")}
	}
	var ids []string
	for _, holder := range answer.xml().holders(k.idField) {
		ids = append(ids, holder.get(k.idField))
	}
	return ids
}

// lifetime is when a resource shows, is ready, and is gone.
type lifetime struct {
	kind *kind
	// name is what a load balancing resource can be asked for by, besides its ARN.
	name                  string
	visible, ready, ended time.Time
	// eni is the network interface that goes with it.
	eni string
}

func (r *region) lifetimeOf(k *kind, id string) *lifetime {
	if r.timeline[id] == nil {
		r.timeline[id] = &lifetime{kind: k}
	}
	return r.timeline[id]
}
