package front

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/cloud/names"
)

// requestsOf returns what IAM is asked about a call, after AWS's service authorization reference.
func requestsOf(c *call) []request {
	action := c.iamPrefix() + ":" + c.action
	var requests []request
	switch {
	case c.is(stsService, "AssumeRole"):
		requests = []request{{action: action, resource: c.form.Get("RoleArn")}}
	case c.service == "secretsmanager" || c.service == "ssm":
		requests = storeRequests(c, action)
	case c.service == s3Service:
		requests = s3Requests(c)
	case c.service == queueService || c.service == eventsService:
		requests = eventRequests(c, action)
	case isRead(c.action):
	case c.service == ec2Service:
		requests = slices.Concat(namedEC2Requests(c, action), createdEC2Requests(c, action))
	case c.isELB():
		requests = elbRequests(c, action)
	case c.service == eksService:
		requests = eksRequests(c, action)
	case c.service == scalingService:
		requests = scalingRequests(c, action)
	case c.service == iamService:
		requests = iamRequests(c, action)
	}
	if c.action == "TagRole" || c.action == "CreateOrUpdateTags" {
		for key, value := range c.memberTags() {
			requests[0].context["aws:RequestTag/"+key] = value
		}
	}
	if len(requests) == 0 {
		return []request{{action: action, resource: "*"}}
	}
	return requests
}

func (c *call) arn(resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", c.iamPrefix(), c.place.region, c.account, resource)
}

func storeRequests(c *call, action string) []request {
	name := cmp.Or(c.text("Name"), c.text("SecretId"), c.text("ResourceId"))
	resource, tagging := c.arn("secret:"+name+"-a1b2c3"), "secretsmanager:TagResource"
	switch {
	case name == "":
		return nil
	case strings.HasPrefix(name, "/aws/service/"):
		resource = "arn:aws:ssm:" + c.place.region + "::parameter" + name
	case c.service == "ssm":
		resource, tagging = c.arn("parameter/"+strings.TrimPrefix(name, "/")), "ssm:AddTagsToResource"
	}
	requests := []request{{action: action, resource: resource}}
	if c.document["Tags"] != nil {
		requests = append(requests, request{action: tagging, resource: resource})
	}
	return requests
}

var (
	ec2ID        = regexp.MustCompile(`^([a-z]+)-[0-9a-f]{8,17}$`)
	typeByPrefix = map[string]string{
		"ami": "image", "eipalloc": "elastic-ip", "eni": "network-interface", "i": "instance", "igw": "internet-gateway", "nat": "natgateway",
		"rtb": "route-table", "sg": "security-group", "subnet": "subnet", "vol": "volume", "vpc": "vpc", "cr": "capacity-reservation", "lt": "launch-template",
		"eigw": "egress-only-internet-gateway", "cagw": "carrier-gateway", "h": "dedicated-host", "vpce": "vpc-endpoint",
	}
	// notResources are the parameters whose IDs IAM does not look at: tags, sources of rules, targets of routes.
	notResources = regexp.MustCompile(`^(Tag|LaunchTemplateData|IpPermissions|GatewayId|Placement.HostId|ClientToken|Description|GroupName|GroupDescription)`)
)

func namedEC2Requests(c *call, action string) []request {
	var requests []request
	if c.action == "DisassociateVpcCidrBlock" {
		for _, vpc := range c.region.describe("DescribeVpcs", "vpcSet") {
			if slices.ContainsFunc(vpc.all("associationId"), func(id *node) bool { return id.text == c.form.Get("AssociationId") }) {
				requests = append(requests, onTagged(action, c.arn("vpc/"+vpc.get("vpcId")), c.region.ec2Tags(vpc.get("vpcId"))))
			}
		}
	}
	for _, name := range c.names() {
		id := ec2ID.FindStringSubmatch(c.form.Get(name))
		if id == nil || typeByPrefix[id[1]] == "" || notResources.MatchString(name) || strings.HasSuffix(c.action, "Route") && id[1] != "rtb" {
			continue
		}
		set := c.region.ec2Tags(id[0])
		if len(set) == 0 && c.region.isGone(id[1], id[0]) {
			// EC2 says that a resource is missing, whatever tags a policy asks of it.
			set = nil
		}
		requests = append(requests, onTagged(action, c.arn(typeByPrefix[id[1]]+"/"+id[0]), set))
	}
	return requests
}

// isGone reports whether an EC2 resource of a kind that we know does not exist.
func (r *region) isGone(prefix, id string) bool {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.service == ec2Service && k.resourceType == typeByPrefix[prefix] })
	return i >= 0 && !slices.ContainsFunc(r.ask(ec2Service, kinds[i].describe).all(kinds[i].idField), func(n *node) bool { return n.text == id })
}

// tagsFor returns the tags that a create call asks for, for one type of resource.
func (c *call) tagsFor(resourceType string) map[string]string {
	set := map[string]string{}
	if i := slices.Index(c.list("TagSpecification.N.ResourceType"), resourceType); i >= 0 {
		prefix := fmt.Sprintf("TagSpecification.%d.Tag.", i+1)
		for j, key := range c.list(prefix + "N.Key") {
			set[key] = c.form.Get(fmt.Sprintf("%s%d.Value", prefix, j+1))
		}
	}
	return set
}

// creation returns the requests for a new resource: to make it and, if it has tags, to tag it.
func creation(c *call, action, resource, tagAction string, set map[string]string) []request {
	context := map[string]string{}
	for key, value := range set {
		context["aws:RequestTag/"+key] = value
	}
	requests := []request{{action: action, resource: resource, context: context}}
	if len(set) > 0 {
		requests = append(requests, request{action: tagAction, resource: resource, context: map[string]string{c.iamPrefix() + ":CreateAction": c.action}})
	}
	return requests
}

func createdEC2Requests(c *call, action string) []request {
	made := kindCreatedBy(c)
	if made == nil {
		return nil
	}
	types := []string{made.resourceType}
	var requests []request
	if pool := c.form.Get("PublicIpv4Pool"); pool != "" {
		requests = append(requests, request{action: action, resource: c.arn("ipv4pool-ec2/" + pool)})
	}
	if pool := cmp.Or(c.form.Get("Ipv4IpamPoolId"), c.form.Get("Ipv6IpamPoolId")); pool != "" {
		requests = append(requests, request{action: action, resource: "arn:aws:ec2::" + c.account + ":ipam-pool/" + pool})
	}
	if c.action == "RunInstances" {
		types = append(types, "volume", "network-interface")
		if key := c.form.Get("KeyName"); key != "" {
			requests = append(requests, request{action: action, resource: c.arn("key-pair/" + key)})
		}
		if group := c.form.Get("Placement.GroupName"); group != "" {
			requests = append(requests, request{action: action, resource: c.arn("placement-group/" + group)})
		}
		if profile := c.form.Get("IamInstanceProfile.Name"); profile != "" {
			// A profile's role is taken to have the profile's name.
			requests = append(requests, passRole(c.region.roleARN(profile), "ec2.amazonaws.com"))
		}
	}
	for _, resourceType := range types {
		requests = append(requests, creation(c, action, c.arn(resourceType+"/*"), "ec2:CreateTags", c.tagsFor(resourceType))...)
	}
	return requests
}

// memberTags returns the tags of a call, in the form that IAM and load balancing share.
func (c *call) memberTags() map[string]string {
	set := map[string]string{}
	for i, key := range c.list("Tags.member.N.Key") {
		set[key] = c.form.Get(fmt.Sprintf("Tags.member.%d.Value", i+1))
	}
	return set
}

// keysAndValues returns the tags in a reply of those services.
func keysAndValues(reply *node) map[string]string {
	set := map[string]string{}
	for _, tag := range reply.holders("Key") {
		set[tag.get("Key")] = tag.get("Value")
	}
	return set
}

func elbRequests(c *call, action string) []request {
	set := c.memberTags()
	const addTags = elbSigningName + ":AddTags"
	if made := kindCreatedBy(c); made != nil {
		return creation(c, action, c.arn(made.resourceType+"/"+cmp.Or(c.form.Get("Name"), c.form.Get("LoadBalancerName"))), addTags, set)
	}
	target := cmp.Or(c.form.Get("ListenerArn"), c.form.Get("LoadBalancerArn"), c.form.Get("TargetGroupArn"), c.form.Get("ResourceArns.member.1"))
	resource, parameter := target, "ResourceArns.member.1"
	if c.service == classicService {
		target = cmp.Or(c.form.Get("LoadBalancerName"), c.form.Get("LoadBalancerNames.member.1"))
		resource, parameter = c.arn("loadbalancer/"+target), "LoadBalancerNames.member.1"
	}
	// The lab has one policy for all partitions.
	resource = strings.Replace(resource, "arn:"+names.Partition(c.place.region)+":", "arn:aws:", 1)
	requests := []request{onTagged(action, resource, keysAndValues(c.region.ask(c.service, "DescribeTags", parameter, target)))}
	if c.action == "CreateListener" {
		requests = append(requests, creation(c, action, c.arn("listener/net/*"), addTags, set)[1:]...)
	}
	return requests
}
