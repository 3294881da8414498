package network

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/converge"
)

// subnet is one entry of a layout.
type subnet struct {
	infrav1.SubnetSpec
	// supplied is true for the user's own subnet.
	supplied bool
}

func (n subnet) key() converge.Key {
	return converge.Key(SubnetKind + "/" + cmp.Or(n.ID, n.ResourceID, n.CidrBlock))
}

func (n subnet) role() string {
	if n.IsPublic {
		return "public"
	}
	return "private"
}

// layout is the list of a cluster's subnets.
type layout []subnet

func (l layout) made() layout {
	return slices.DeleteFunc(slices.Clone(l), func(n subnet) bool { return n.supplied })
}

// natHost returns the public subnet whose NAT gateway serves a zone.
func (l layout) natHost(zone string) (subnet, bool) {
	public := slices.DeleteFunc(l.made(), func(n subnet) bool { return !n.IsPublic })
	if len(public) == 0 {
		return subnet{}, false
	}
	return public[max(0, slices.IndexFunc(public, func(n subnet) bool { return n.AvailabilityZone == zone }))], true
}

// natHosts returns the public subnets that need a NAT gateway.
func (l layout) natHosts() layout {
	var hosts layout
	for _, private := range l.made() {
		host, ok := l.natHost(private.AvailabilityZone)
		if ok && !private.IsPublic && !slices.ContainsFunc(hosts, func(n subnet) bool { return n.key() == host.key() }) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func (s *Service) layout(ctx context.Context, managed bool) (layout, error) {
	if managed && len(s.Subnets) == 0 {
		return s.defaultLayout(ctx)
	}
	var ours []ec2types.Subnet
	if managed && slices.ContainsFunc(s.Subnets, func(spec infrav1.SubnetSpec) bool { return spec.AWSID() != "" }) {
		var err error
		if ours, err = s.subnets.All(ctx); err != nil {
			return nil, err
		}
	}
	var entries layout
	for _, spec := range s.Subnets {
		entry := subnet{SubnetSpec: spec, supplied: !managed || spec.AWSID() != ""}
		// A subnet of ours stays ours when its ID is copied from the status into the spec.
		if i := slices.IndexFunc(ours, func(n ec2types.Subnet) bool { return aws.ToString(n.SubnetId) == spec.AWSID() }); i >= 0 {
			entry.supplied = false
			entry.CidrBlock, entry.AvailabilityZone = aws.ToString(ours[i].CidrBlock), aws.ToString(ours[i].AvailabilityZone)
			entry.IsPublic = spec.IsPublic || aws.ToBool(ours[i].MapPublicIpOnLaunch)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (s *Service) defaultLayout(ctx context.Context) (layout, error) {
	zones, err := s.zones(ctx)
	if err != nil {
		return nil, err
	}
	small, large, err := SplitRange(s.vpcCIDR(), len(zones))
	if err != nil {
		return nil, converge.Problemf(infrav1.InvalidConfigurationReason, "%v. List the subnets in spec.network.subnets, or create the cluster with a larger range", err)
	}
	public, private := small, large
	if *s.VPC.SubnetSchema == infrav1.SubnetSchemaPreferPublic {
		public, private = large, small
	}
	var entries layout
	for i, zone := range zones {
		for _, spec := range []infrav1.SubnetSpec{{CidrBlock: public[i], IsPublic: true}, {CidrBlock: private[i]}} {
			entry := subnet{SubnetSpec: spec}
			entry.AvailabilityZone, entry.ID = zone, s.name("subnet-"+entry.role()+"-"+zone)
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

const zonesNote = "zones"

// zones chooses the zones of the default layout once, so that a zone which AWS adds or impairs later
// moves nothing.
func (s *Service) zones(ctx context.Context) ([]string, error) {
	if note := s.Journal.Note(zonesNote); note != "" {
		return strings.Split(note, ","), nil
	}
	existing, err := s.subnets.All(converge.WithFresh(ctx))
	if err != nil {
		return nil, err
	}
	offered, err := s.View.Zones(ctx)
	if err != nil {
		return nil, err
	}
	offered = slices.Clone(offered)
	if *s.VPC.AvailabilityZoneSelection == infrav1.AZSelectionSchemeRandom {
		rank := func(zone string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Owner.String()+"/"+zone))) }
		slices.SortFunc(offered, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	}
	var candidates, zones []string
	for _, subnet := range existing {
		candidates = append(candidates, aws.ToString(subnet.AvailabilityZone))
	}
	for _, zone := range append(candidates, offered...) {
		if len(zones) < *s.VPC.AvailabilityZoneUsageLimit && !slices.Contains(zones, zone) {
			zones = append(zones, zone)
		}
	}
	if len(zones) == 0 {
		return nil, converge.Problemf(infrav1.NotFoundReason, "region %s offers this account no available zone. Check spec.region", s.Region)
	}
	slices.Sort(zones)
	s.Journal.SetNote(zonesNote, strings.Join(zones, ","))
	return zones, nil
}

// smallestSubnet is the longest prefix that AWS allows.
const smallestSubnet = 28

// SplitRange divides a VPC's range into one small and one large block for each zone.
// The small blocks together take the place of one more large block, at the start of the range.
func SplitRange(cidr string, zones int) (small, large []string, err error) {
	whole, err := netip.ParsePrefix(cidr)
	if err != nil || !whole.Addr().Is4() {
		return nil, nil, fmt.Errorf("%q is not an IPv4 range", cidr)
	}
	largeBits := whole.Bits() + bits.Len(uint(zones))
	smallBits := largeBits + bits.Len(uint(zones-1))
	if smallBits > smallestSubnet {
		return nil, nil, fmt.Errorf("range %s is too small for subnets in %d zones", cidr, zones)
	}
	block := func(length, index int) string {
		address := whole.Masked().Addr().As4()
		binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])+uint32(index)<<(32-length))
		return netip.PrefixFrom(netip.AddrFrom4(address), length).String()
	}
	for i := range zones {
		small, large = append(small, block(smallBits, i)), append(large, block(largeBits, i+1))
	}
	return small, large, nil
}
