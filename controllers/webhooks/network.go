package webhooks

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/services/network"
)

func (c *checker) network(path *field.Path, spec infrav1.NetworkSpec, managed, external bool) {
	vpc, vpcPath := spec.VPC, path.Child("vpc")
	c.unsupported(vpcPath, map[string]bool{
		"privateDnsHostnameTypeOnLaunch": vpc.PrivateDNSHostnameTypeOnLaunch != nil, "secondaryCidrBlocks": len(vpc.SecondaryCidrBlocks) > 0,
		"ipamPool": vpc.IPAMPool != nil, "ipv6": vpc.IPv6 != nil, "carrierGatewayId": vpc.CarrierGatewayID != nil, "elasticIpPool": vpc.ElasticIPPool != nil,
	})
	c.tags(vpcPath.Child("tags"), vpc.Tags)
	cidr := cmp.Or(vpc.CidrBlock, infrav1.DefaultVPCCidr)
	whole := c.block(vpcPath.Child("cidrBlock"), cidr)
	if vpc.ID == "" && !external {
		c.forbid(vpc.InternetGatewayID != nil, vpcPath.Child("internetGatewayId"), "needs vpc.id: Drover makes the gateway of a VPC that it makes")
		c.forbid(len(spec.SecurityGroupOverrides) > 0, path.Child("securityGroupOverrides"), "needs vpc.id, the VPC that the groups are in")
	}
	if managed && len(spec.Subnets) == 0 && whole.IsValid() {
		// A region may have fewer zones than the limit, but hardly ever fewer than three.
		_, _, err := network.SplitRange(cidr, min(ptr.Deref(vpc.AvailabilityZoneUsageLimit, infrav1.DefaultZoneLimit), infrav1.DefaultZoneLimit))
		c.invalid(err != nil, vpcPath.Child("cidrBlock"), cidr, "%v. Use a larger one, or list the subnets", err)
	}
	if !managed {
		// The user's VPC may have more ranges than one.
		whole = netip.Prefix{}
	}
	c.subnets(path.Child("subnets"), spec, whole, managed)
	c.securityGroups(path, spec)
}

func (c *checker) subnets(path *field.Path, spec infrav1.NetworkSpec, whole netip.Prefix, managed bool) {
	ranges := make([]netip.Prefix, len(spec.Subnets))
	var seen []string
	for i, subnet := range spec.Subnets {
		at := path.Index(i)
		c.unsupported(at, map[string]bool{"parentZoneName": subnet.ParentZoneName != nil, "ipv6CidrBlock": subnet.IPv6CidrBlock != "", "isIpv6": subnet.IsIPv6})
		only(c, at.Child("zoneType"), subnet.ZoneType, infrav1.ZoneTypeAvailabilityZone)
		c.tags(at.Child("tags"), subnet.Tags)
		if id := subnet.AWSID(); id != "" {
			c.invalid(slices.Contains(seen, id), at.Child("id"), id, "is listed twice")
			seen = append(seen, id)
			c.forbid(managed && spec.VPC.ID == "", at.Child("id"), "%s names an existing subnet, so vpc.id must name its VPC. A subnet to be made needs an id that does not start with subnet-", id)
		} else {
			c.require(subnet.CidrBlock == "", at.Child("cidrBlock"), "a subnet needs a range, or the ID of an existing one")
			c.require(managed && subnet.AvailabilityZone == "", at.Child("availabilityZone"), "a subnet that Drover makes needs a zone")
			c.forbid(managed && subnet.RouteTableID != nil, at.Child("routeTableId"), "Drover makes the route table of a subnet that it makes")
			c.forbid(managed && subnet.NatGatewayID != nil, at.Child("natGatewayId"), "Drover makes the NAT gateway of a subnet that it makes")
		}
		if subnet.CidrBlock == "" {
			continue
		}
		if ranges[i] = c.block(at.Child("cidrBlock"), subnet.CidrBlock); !ranges[i].IsValid() {
			continue
		}
		outside := whole.IsValid() && subnet.AWSID() == "" && (!whole.Contains(ranges[i].Addr()) || ranges[i].Bits() < whole.Bits())
		c.invalid(outside, at.Child("cidrBlock"), subnet.CidrBlock, "is not inside the VPC's range %s", whole)
		if j := slices.IndexFunc(ranges[:i], ranges[i].Overlaps); j >= 0 {
			c.invalid(true, at.Child("cidrBlock"), subnet.CidrBlock, "overlaps %s of subnets[%d]", ranges[j], j)
		}
	}
	noWayOut := !slices.ContainsFunc(spec.Subnets, func(subnet infrav1.SubnetSpec) bool { return subnet.IsPublic || subnet.AWSID() != "" })
	c.forbid(managed && len(spec.Subnets) > 0 && noWayOut, path, "a VPC that Drover makes needs a public subnet, for its NAT gateway")
}

var groupRoles = []infrav1.SecurityGroupRole{
	infrav1.SecurityGroupAPIServerLB, infrav1.SecurityGroupBastion, infrav1.SecurityGroupControlPlane, infrav1.SecurityGroupLB, infrav1.SecurityGroupNode,
	infrav1.SecurityGroupEKSNodeAdditional,
}

func (c *checker) overrides(path *field.Path, overrides map[infrav1.SecurityGroupRole]string, roles []infrav1.SecurityGroupRole) {
	for _, role := range slices.Sorted(maps.Keys(overrides)) {
		c.invalid(!slices.Contains(roles, role), path.Key(string(role)), string(role), "the roles are %v", roles)
		c.require(overrides[role] == "", path.Key(string(role)), "the ID of a security group")
	}
}

const overridden = "the %s group is yours (securityGroupOverrides), and Drover never changes it. Add the rules to it yourself"

func (c *checker) securityGroups(path *field.Path, spec infrav1.NetworkSpec) {
	c.overrides(path.Child("securityGroupOverrides"), spec.SecurityGroupOverrides, groupRoles)
	controlPlane, node := spec.SecurityGroupOverrides[infrav1.SecurityGroupControlPlane] != "", spec.SecurityGroupOverrides[infrav1.SecurityGroupNode] != ""
	c.forbid(controlPlane && len(spec.AdditionalControlPlaneIngressRules) > 0, path.Child("additionalControlPlaneIngressRules"), overridden, infrav1.SecurityGroupControlPlane)
	c.forbid(node && len(spec.AdditionalNodeIngressRules) > 0, path.Child("additionalNodeIngressRules"), overridden, infrav1.SecurityGroupNode)
	c.forbid(node && len(spec.NodePortIngressRuleCidrBlocks) > 0, path.Child("nodePortIngressRuleCidrBlocks"), overridden, infrav1.SecurityGroupNode)
	c.ingressRules(path.Child("additionalControlPlaneIngressRules"), spec.AdditionalControlPlaneIngressRules)
	c.ingressRules(path.Child("additionalNodeIngressRules"), spec.AdditionalNodeIngressRules)
	c.cidrs(path.Child("nodePortIngressRuleCidrBlocks"), spec.NodePortIngressRuleCidrBlocks, false)
	if spec.CNI != nil {
		for i, rule := range spec.CNI.CNIIngressRules {
			c.rule(path.Child("cni", "cniIngressRules").Index(i), rule.Description, rule.Protocol, rule.FromPort, rule.ToPort)
		}
	}
}

func (c *checker) ingressRules(path *field.Path, rules []infrav1.IngressRule) {
	for i, rule := range rules {
		at := path.Index(i)
		c.rule(at, rule.Description, rule.Protocol, rule.FromPort, rule.ToPort)
		c.cidrs(at.Child("cidrBlocks"), rule.CidrBlocks, false)
		c.cidrs(at.Child("ipv6CidrBlocks"), rule.IPv6CidrBlocks, true)
		for j, role := range rule.SourceSecurityGroupRoles {
			c.invalid(!slices.Contains(groupRoles, role), at.Child("sourceSecurityGroupRoles").Index(j), string(role), "the roles are %v", groupRoles)
		}
	}
}

var ruleDescription = regexp.MustCompile(`^[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)

func (c *checker) rule(path *field.Path, description string, protocol infrav1.SecurityGroupProtocol, from, to int64) {
	c.invalid(!ruleDescription.MatchString(description), path.Child("description"), description, "AWS allows up to 255 letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*")
	ports := fmt.Sprintf("%d-%d", from, to)
	switch protocol {
	case infrav1.SecurityGroupProtocolTCP, infrav1.SecurityGroupProtocolUDP, "6", "17":
		c.invalid(from < 0 || to > 65535 || from > to, path.Child("fromPort"), ports, "ports must rise, from 0 to 65535")
	case infrav1.SecurityGroupProtocolICMP, infrav1.SecurityGroupProtocolICMPv6, "1":
		c.invalid(min(from, to) < -1 || max(from, to) > 255 || from == -1 && to != -1, path.Child("fromPort"), ports,
			"for ICMP the ports are a type and a code, up to 255, or -1 for all; all types need all codes")
	default:
		number, err := strconv.Atoi(string(protocol))
		c.invalid(err != nil || number < -1 || number > 255, path.Child("protocol"), string(protocol), "must be tcp, udp, icmp, a protocol number, or -1 for all")
	}
}

func (c *checker) networkUpdate(path *field.Path, oldCluster, nextCluster *infrav1.AWSCluster) {
	old, next, vpcPath := oldCluster.Spec.NetworkSpec, nextCluster.Spec.NetworkSpec, path.Child("vpc")
	if id := cmp.Or(oldCluster.Status.Network.VPC.ID, journalOf(oldCluster).Entries[scope.VPCKey].ID); id != "" && old.VPC.ID != next.VPC.ID {
		immutable(c, vpcPath.Child("id"), id, next.VPC.ID, "the cluster lives in "+id)
	} else if old.VPC.ID != "" {
		immutable(c, vpcPath.Child("id"), old.VPC.ID, next.VPC.ID, "the cluster has been built in "+old.VPC.ID)
	}
	if oldCluster.Spec.ControlPlaneEndpoint.Host != "" && oldCluster.Status.Ready {
		immutable(c, path.Child("securityGroupOverrides"), old.SecurityGroupOverrides, next.SecurityGroupOverrides, "running machines are in these groups")
	}
	if !managedVPC(oldCluster) {
		return
	}
	const laidOut = "the VPC has been laid out. List the subnets to change them"
	immutable(c, vpcPath.Child("cidrBlock"), cmp.Or(old.VPC.CidrBlock, infrav1.DefaultVPCCidr), cmp.Or(next.VPC.CidrBlock, infrav1.DefaultVPCCidr), "AWS cannot change a VPC's range")
	if len(next.Subnets) == 0 {
		c.forbid(len(old.Subnets) > 0, path.Child("subnets"), "cannot be emptied once the subnets exist")
		immutable(c, vpcPath.Child("availabilityZoneUsageLimit"), old.VPC.AvailabilityZoneUsageLimit, next.VPC.AvailabilityZoneUsageLimit, laidOut)
		immutable(c, vpcPath.Child("availabilityZoneSelection"), old.VPC.AvailabilityZoneSelection, next.VPC.AvailabilityZoneSelection, laidOut)
		immutable(c, vpcPath.Child("subnetSchema"), old.VPC.SubnetSchema, next.VPC.SubnetSchema, laidOut)
	}
	for _, built := range oldCluster.Status.Network.Subnets {
		kept := slices.ContainsFunc(next.Subnets, func(n infrav1.SubnetSpec) bool {
			return n.CidrBlock == built.CidrBlock || n.AWSID() == built.ResourceID
		})
		replaced := slices.ContainsFunc(next.Subnets, func(n infrav1.SubnetSpec) bool { return n.IsPublic && n.AvailabilityZone == built.AvailabilityZone })
		c.forbid(built.NatGatewayID != "" && !kept && replaced, path.Child("subnets"),
			"subnet %s holds the NAT gateway of zone %s. Remove all of that zone's public subnets first, and add the new one once it has gone", built.CidrBlock, built.AvailabilityZone)
	}
	for i, subnet := range next.Subnets {
		for _, built := range oldCluster.Status.Network.Subnets {
			if subnet.AWSID() == "" && built.CidrBlock == subnet.CidrBlock {
				why := "subnet " + built.ResourceID + " exists. Add a subnet with another range instead"
				immutable(c, path.Child("subnets").Index(i).Child("availabilityZone"), built.AvailabilityZone, subnet.AvailabilityZone, why)
				immutable(c, path.Child("subnets").Index(i).Child("isPublic"), built.IsPublic, subnet.IsPublic, why)
			}
		}
	}
}
