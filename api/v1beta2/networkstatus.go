package v1beta2

// NetworkStatus lists the network resources that a cluster uses.
type NetworkStatus struct {
	// VPC is the cluster's VPC.
	// +optional
	VPC VPCStatus `json:"vpc,omitempty,omitzero"`

	// Subnets are the cluster's subnets, whether declared or default.
	// +optional
	Subnets []SubnetStatus `json:"subnets,omitempty"`

	// SecurityGroups are the cluster's security groups, by role.
	// +optional
	SecurityGroups map[SecurityGroupRole]SecurityGroup `json:"securityGroups,omitempty"`

	// APIServerELB is the API load balancer.
	// +optional
	APIServerELB LoadBalancer `json:"apiServerElb,omitempty,omitzero"`

	// NatGatewaysIPs are the addresses from which private subnets reach the internet.
	// +optional
	NatGatewaysIPs []string `json:"natGatewaysIPs,omitempty"`
}

// VPCStatus describes a VPC.
type VPCStatus struct {
	// ID is the AWS ID.
	// +optional
	ID string `json:"id,omitempty"`
	// CidrBlock is the primary IPv4 range.
	// +optional
	CidrBlock string `json:"cidrBlock,omitempty"`
	// Managed is true if Drover made the VPC, and will delete it.
	// +optional
	Managed bool `json:"managed,omitempty"`
	// InternetGatewayID is the attached internet gateway.
	// +optional
	InternetGatewayID string `json:"internetGatewayId,omitempty"`
}

// SubnetStatus describes a subnet.
type SubnetStatus struct {
	// ID is the subnet's id in the spec, or the name of a default subnet.
	ID string `json:"id"`
	// ResourceID is the AWS ID.
	ResourceID string `json:"resourceID"`
	// CidrBlock is the IPv4 range.
	// +optional
	CidrBlock string `json:"cidrBlock,omitempty"`
	// AvailabilityZone is the zone.
	// +optional
	AvailabilityZone string `json:"availabilityZone,omitempty"`
	// IsPublic is true if the subnet routes to an internet gateway.
	// +optional
	IsPublic bool `json:"isPublic"`
	// RouteTableID is the route table in use.
	// +optional
	RouteTableID string `json:"routeTableId,omitempty"`
	// NatGatewayID is the NAT gateway that is in the subnet.
	// +optional
	NatGatewayID string `json:"natGatewayId,omitempty"`
}

// SecurityGroup describes a security group.
type SecurityGroup struct {
	// ID is the AWS ID.
	ID string `json:"id"`
	// Name is the group's name.
	Name string `json:"name"`
}

// LoadBalancer describes a load balancer.
type LoadBalancer struct {
	// Name is its name in AWS.
	// +optional
	Name string `json:"name,omitempty"`
	// ARN is set for a network load balancer.
	// +optional
	ARN string `json:"arn,omitempty"`
	// DNSName is its host name.
	// +optional
	DNSName string `json:"dnsName,omitempty"`
	// Scheme says from where it can be reached.
	// +optional
	Scheme ELBScheme `json:"scheme,omitempty"`
	// LoadBalancerType is its kind.
	// +optional
	// +kubebuilder:validation:Enum=classic;elb;alb;nlb
	LoadBalancerType LoadBalancerType `json:"loadBalancerType,omitempty"`
	// AvailabilityZones are the zones that it serves.
	// +optional
	AvailabilityZones []string `json:"availabilityZones,omitempty"`
	// SubnetIDs are its subnets.
	// +optional
	SubnetIDs []string `json:"subnetIds,omitempty"`
	// SecurityGroupIDs are its security groups.
	// +optional
	SecurityGroupIDs []string `json:"securityGroupIds,omitempty"`
	// ELBListeners are the listeners of a network load balancer.
	// +optional
	ELBListeners []Listener `json:"elbListeners,omitempty"`
}

// Listener describes a listener of a network load balancer.
type Listener struct {
	// Protocol is the listener's protocol.
	Protocol ELBProtocol `json:"protocol"`
	// Port is the listener's port.
	Port int64 `json:"port"`
	// TargetGroup is where it forwards to.
	TargetGroup TargetGroup `json:"targetGroup"`
}

// TargetGroup describes a target group.
type TargetGroup struct {
	// Name is its name in AWS.
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`
	// ARN is its ARN.
	// +optional
	ARN string `json:"arn,omitempty"`
	// Port is the port on the targets.
	Port int64 `json:"port"`
	// Protocol is the protocol to the targets.
	Protocol ELBProtocol `json:"protocol"`
	// VpcID is its VPC.
	VpcID string `json:"vpcId"`
}
