package webhooks

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
)

var machineHook = hook[*infrav1.AWSMachine, infrav1.AWSMachineSpec]{
	kind: "AWSMachine",
	new:  func() *infrav1.AWSMachine { return &infrav1.AWSMachine{} },
	spec: func(m *infrav1.AWSMachine) infrav1.AWSMachineSpec { return m.Spec },
	fill: func(m *infrav1.AWSMachine) { m.Spec.Default() },
	restore: func(old, next *infrav1.AWSMachine) {
		next.Spec.ProviderID, next.Spec.InstanceID = cmp.Or(next.Spec.ProviderID, old.Spec.ProviderID), cmp.Or(next.Spec.InstanceID, old.Spec.InstanceID)
	},
	check: func(_ context.Context, old **infrav1.AWSMachine, next *infrav1.AWSMachine) field.ErrorList {
		var c checker
		c.machineSpec(specPath, next.Spec)
		if old != nil {
			c.machineUpdate((*old).Spec, next.Spec)
		}
		return c.problems
	},
}

var providerID = regexp.MustCompile(`^aws:///?([a-z0-9-]*/)?i-[0-9a-f]+$`)

func (c *checker) machineSpec(path *field.Path, spec infrav1.AWSMachineSpec) {
	c.unsupported(path, map[string]bool{
		"hostID": spec.HostID != nil, "dynamicHostAllocation": spec.DynamicHostAllocation != nil, "elasticIpPool": spec.ElasticIPPool != nil,
		"capacityReservationPreference": spec.CapacityReservationPreference != "", "cpuOptions": spec.CPUOptions != infrav1.CPUOptions{}, "ignition": spec.Ignition != nil,
	})
	c.forbid(spec.AMI.ID != nil && spec.AMI.EKSOptimizedLookupType != nil, path.Child("ami"), "set id or eksLookupType, not both")
	c.unsupported(path.Child("cloudInit"), map[string]bool{"secretPrefix": spec.CloudInit.SecretPrefix != "", "secretCount": spec.CloudInit.SecretCount != 0})
	c.forbid(spec.Tenancy == infrav1.TenancyHost, path.Child("tenancy"), "Drover does not support dedicated hosts. Use default or dedicated")
	only(c, path.Child("hostAffinity"), spec.HostAffinity, "default")
	only(c, path.Child("assignPrimaryIPv6"), spec.AssignPrimaryIPv6, infrav1.SwitchDisabled)
	if id := ptr.Deref(spec.ProviderID, ""); id != "" {
		c.invalid(!providerID.MatchString(id), path.Child("providerID"), id, "must be aws:///<zone>/<instance ID>")
	}
	c.tags(path.Child("additionalTags"), spec.AdditionalTags)
	c.sshKeyName(path.Child("sshKeyName"), spec.SSHKeyName)
	c.imageLookup(path, spec.ImageLookup)
	c.overrides(path.Child("securityGroupOverrides"), spec.SecurityGroupOverrides, groupRoles)
	c.groupReferences(path.Child("additionalSecurityGroups"), spec.AdditionalSecurityGroups)
	if len(spec.NetworkInterfaces) > 0 {
		contradicted := spec.Subnet != nil || ptr.Deref(spec.PublicIP, false) || spec.NetworkInterfaceType != "" || len(spec.AdditionalSecurityGroups)+len(spec.SecurityGroupOverrides) > 0
		c.forbid(contradicted, path.Child("networkInterfaces"), "existing interfaces bring their own subnet, address, type and security groups. Remove those fields")
	}
	c.volumes(path, spec.RootVolume, spec.NonRootVolumes)
}

func (c *checker) groupReferences(path *field.Path, references []infrav1.AWSResourceReference) {
	for i, reference := range references {
		c.require(ptr.Deref(reference.ID, "") == "" && len(reference.Filters) == 0, path.Index(i), "an id or filters")
	}
}

func (c *checker) volumes(path *field.Path, root *infrav1.Volume, others []infrav1.Volume) {
	if root != nil {
		c.forbid(root.DeviceName != "", path.Child("rootVolume", "deviceName"), "the image decides the root device")
		c.volume(path.Child("rootVolume"), *root)
	}
	var devices []string
	for i, volume := range others {
		at := path.Child("nonRootVolumes").Index(i)
		c.require(volume.DeviceName == "", at.Child("deviceName"), "such as /dev/sdb")
		c.invalid(volume.DeviceName != "" && slices.Contains(devices, volume.DeviceName), at.Child("deviceName"), volume.DeviceName, "is listed twice")
		devices = append(devices, volume.DeviceName)
		c.volume(at, volume)
	}
}

func (c *checker) volume(path *field.Path, volume infrav1.Volume) {
	provisioned := volume.Type == infrav1.VolumeTypeIO1 || volume.Type == infrav1.VolumeTypeIO2
	// Without a type, the image's or the region's default decides.
	adjustable := volume.Type == "" || volume.Type == infrav1.VolumeTypeGP3
	c.require(provisioned && volume.IOPS == 0, path.Child("iops"), "types io1 and io2 need it")
	c.forbid(volume.IOPS != 0 && !provisioned && !adjustable, path.Child("iops"), "needs type gp3, io1 or io2")
	c.forbid(volume.Throughput != nil && !adjustable, path.Child("throughput"), "needs type gp3")
	c.forbid(volume.EncryptionKey != "" && !ptr.Deref(volume.Encrypted, true), path.Child("encryptionKey"), "contradicts encrypted: false")
	c.invalid(volume.Size > 65536, path.Child("size"), strconv.FormatInt(volume.Size, 10), "is in GiB, and AWS allows 65536 at most")
}

func (c *checker) machineUpdate(old, next infrav1.AWSMachineSpec) {
	const oneInstance = "a machine has one instance for life"
	if ptr.Deref(old.ProviderID, "") != "" {
		immutable(c, specPath.Child("providerID"), old.ProviderID, next.ProviderID, oneInstance)
	}
	if ptr.Deref(old.InstanceID, "") != "" {
		immutable(c, specPath.Child("instanceID"), old.InstanceID, next.InstanceID, oneInstance)
	}
	old.ProviderID, old.InstanceID, old.AdditionalTags, old.AdditionalSecurityGroups = next.ProviderID, next.InstanceID, next.AdditionalTags, next.AdditionalSecurityGroups
	immutable(c, specPath, old, next, "only additionalTags and additionalSecurityGroups can be edited in place. Roll out a new template for the rest")
}
