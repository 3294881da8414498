package compute

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/inventory"
	"github.com/drover/drover/pkg/cloud/names"
	"github.com/drover/drover/pkg/converge"
)

// Architecture returns the architecture of the images that an instance type runs.
func Architecture(info ec2types.InstanceTypeInfo) ec2types.ArchitectureType {
	if info.ProcessorInfo != nil && slices.Contains(info.ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeArm64) {
		return ec2types.ArchitectureTypeArm64
	}
	return ec2types.ArchitectureTypeX8664
}

// GoArchitecture returns the name that Kubernetes and Debian give an architecture.
func GoArchitecture(architecture ec2types.ArchitectureType) string {
	if architecture == ec2types.ArchitectureTypeX8664 {
		return "amd64"
	}
	return string(architecture)
}

// image returns the image that the spec names, or else the newest that its lookup finds.
func (m *Machine) image(ctx context.Context) (string, error) {
	if id := aws.ToString(m.Spec.AMI.ID); id != "" {
		return id, nil
	}
	if m.KubernetesVersion == "" {
		return "", converge.Problemf(infrav1.InvalidConfigurationReason, "no image can be looked up for a Machine without spec.version. Set that, or ami.id")
	}
	info, err := m.View.InstanceType(ctx, m.Spec.InstanceType)
	if err != nil {
		return "", err
	}
	architecture := string(Architecture(info))
	pattern, err := names.ImagePattern(m.Spec.ImageLookupFormat, m.Spec.ImageLookupBaseOS, m.KubernetesVersion, architecture)
	if err != nil {
		return "", converge.Problemf(infrav1.InvalidConfigurationReason, "imageLookupFormat cannot be used: %v. Correct it", err)
	}
	images, err := m.View.Images(ctx, m.Spec.ImageLookupOrg, inventory.Filter("name", pattern), inventory.Filter("architecture", architecture),
		inventory.Filter("state", string(ec2types.ImageStateAvailable)), inventory.Filter("virtualization-type", string(ec2types.VirtualizationTypeHvm)))
	if err != nil {
		return "", err
	}
	if len(images) == 0 {
		return "", converge.Problemf(infrav1.NotFoundReason, "account %s has no %s image named %q in region %s. Publish one, or set ami.id or the imageLookup fields in the machine's template",
			m.Spec.ImageLookupOrg, architecture, pattern, m.Region)
	}
	newest := slices.MaxFunc(images, func(a, b ec2types.Image) int {
		return cmp.Or(cmp.Compare(aws.ToString(a.CreationDate), aws.ToString(b.CreationDate)), cmp.Compare(aws.ToString(a.ImageId), aws.ToString(b.ImageId)))
	})
	return aws.ToString(newest.ImageId), nil
}

func imageByID(ctx context.Context, view *inventory.View, id string) (ec2types.Image, error) {
	images, err := view.Images(ctx, "", inventory.Filter("image-id", id))
	if err != nil {
		return ec2types.Image{}, err
	}
	if len(images) == 0 {
		return ec2types.Image{}, converge.Problemf(infrav1.NotFoundReason, "image %s does not exist in this region, or is not shared with this account. Correct ami.id", id)
	}
	return images[0], nil
}
