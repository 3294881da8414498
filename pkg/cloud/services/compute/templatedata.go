package compute

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/converge"
)

// wantedData returns what the template should hold, and the description of such a version.
func (t *Template) wantedData(ctx context.Context, versions []ec2types.LaunchTemplateVersion) (*ec2types.RequestLaunchTemplateData, string, error) {
	spec := t.Spec.AWSLaunchTemplate
	image, description, imageErr := t.image(ctx, versions)
	groups, groupsErr := namedGroups(ctx, t.View, t.Network.VPC.ID, spec.AdditionalSecurityGroups)
	if err := cmp.Or(imageErr, groupsErr); err != nil {
		return nil, "", err
	}
	// With groups in the template, EKS no longer adds its own.
	groups = append(groups, t.Network.SecurityGroups[infrav1.SecurityGroupEKSCluster].ID, t.Network.SecurityGroups[infrav1.SecurityGroupEKSNodeAdditional].ID)
	launch := ec2.RunInstancesInput{
		ImageId: optional(image), InstanceType: ec2types.InstanceType(spec.InstanceType), KeyName: optional(aws.ToString(spec.SSHKeyName)), SecurityGroupIds: sortedSet(groups),
		UserData:          optional(base64.StdEncoding.EncodeToString(t.BootstrapData)),
		TagSpecifications: t.Tags(t.Key(scope.NodeGroupKey), t.Object, "node", t.CloudProviderTag()).Set.OnCreate(ec2types.ResourceTypeInstance, ec2types.ResourceTypeVolume),
	}
	var err error
	if launch.BlockDeviceMappings, err = volumes(ctx, t.View, image, t.stockRootDevice(), spec.RootVolume, spec.NonRootVolumes); err != nil {
		return nil, "", err
	}
	machine := infrav1.AWSMachineSpec{InstanceMetadataOptions: spec.InstanceMetadataOptions, PrivateDNSName: spec.PrivateDNSName, CapacityReservationID: spec.CapacityReservationID}
	setPurchase(&launch, machine)
	setHostOptions(&launch, machine)
	if preference := reservationPreferences[spec.CapacityReservationPreference]; preference != "" {
		launch.CapacityReservationSpecification = cmp.Or(launch.CapacityReservationSpecification, &ec2types.CapacityReservationSpecification{})
		launch.CapacityReservationSpecification.CapacityReservationPreference = preference
	}
	if spec.EnclaveOptions != nil {
		launch.EnclaveOptions = &ec2types.EnclaveOptionsRequest{Enabled: spec.EnclaveOptions.Enabled}
	}
	return new(convert[ec2types.RequestLaunchTemplateData](launch)), description, nil
}

var reservationPreferences = map[expv1.CapacityReservationPreference]ec2types.CapacityReservationPreference{
	"None": ec2types.CapacityReservationPreferenceNone, "Open": ec2types.CapacityReservationPreferenceOpen,
	"CapacityReservationsOnly": ec2types.CapacityReservationPreferenceCapacityReservationsOnly,
}

// stockRootDevice is the root device of the images that EKS chooses.
func (t *Template) stockRootDevice() string {
	if strings.HasPrefix(string(ptr.Deref(t.Spec.AMIType, "")), "WINDOWS") {
		return "/dev/sda1"
	}
	return "/dev/xvda"
}

// image returns "" where EKS is to choose. A version's description records the lookup that found its
// image, which is then kept: a newer one would replace every node of every pool on the day that it appears.
func (t *Template) image(ctx context.Context, versions []ec2types.LaunchTemplateVersion) (id, description string, _ error) {
	spec := t.Spec.AWSLaunchTemplate
	// EKS would run bootstrap.sh a second time if it chose the image.
	custom := spec.AMI != infrav1.AMIReference{} || spec.ImageLookup != infrav1.ImageLookup{} || t.BootstrapData.ForBootstrapScript()
	switch {
	case !custom && ptr.Deref(t.Spec.AMIType, "") == expv1.CustomAMI:
		return "", "", converge.Problemf(infrav1.InvalidConfigurationReason, "amiType CUSTOM needs an image. Set awsLaunchTemplate.ami")
	case !custom:
		return "", "Made by Drover", nil
	case len(t.BootstrapData) == 0:
		return "", "", converge.Problemf(infrav1.InvalidConfigurationReason, "EKS does not join nodes that run an image of yours. Give the MachinePool a bootstrap config, or take the image out of awsLaunchTemplate")
	}
	question, search, err := imageQuery{
		Base: t.Base, ami: spec.AMI, lookup: spec.ImageLookup, data: t.BootstrapData, version: cmp.Or(t.Version, t.runningVersion(versions)),
		instanceType: cmp.Or(spec.InstanceType, ptr.Deref(t.Spec.InstanceType, "t3.medium")),
	}.plan(ctx)
	if err != nil {
		return "", "", err
	}
	description = fmt.Sprintf(lookupDescription, cmp.Or(t.Version, t.runningVersion(versions)), fmt.Sprintf("%.8x", sha256.Sum256([]byte(question))))
	for _, version := range versions {
		if aws.ToString(version.VersionDescription) == description && version.LaunchTemplateData.ImageId != nil {
			return *version.LaunchTemplateData.ImageId, description, nil
		}
	}
	// A new lookup that finds the same image makes no version, so only the journal can hold on to it.
	if id, kept := strings.CutPrefix(t.Journal.Note(imageParam), description+": "); kept {
		return id, description, nil
	}
	if id, err = search(ctx); err == nil {
		t.Journal.SetNote(imageParam, description+": "+id)
	}
	return id, description, err
}

const lookupDescription = "Made by Drover for %s from image lookup %s"

// runningVersion keeps a pool that names no version on the one that it started with, as EKS does.
func (t *Template) runningVersion(versions []ec2types.LaunchTemplateVersion) string {
	for _, version := range versions {
		var kubernetes, lookup string
		if _, err := fmt.Sscanf(aws.ToString(version.VersionDescription), lookupDescription, &kubernetes, &lookup); err == nil {
			return kubernetes
		}
	}
	return t.ClusterVersion.String()
}

// convert copies between the SDK's types for instances, requests and replies, which differ only in their names.
func convert[To, From any](from From) (to To) {
	text, err := json.Marshal(from)
	if err = errors.Join(err, json.Unmarshal(text, &to)); err != nil {
		panic(fmt.Sprintf("compute: %T does not fit %T: %v", from, to, err))
	}
	return to
}

// shape holds, by field, a digest of what is ours in a template. Tags are left out, so that an edit to a
// cluster's tags replaces no node.
type shape map[string]string

func shapeOf[Data *ec2types.RequestLaunchTemplateData | *ec2types.ResponseLaunchTemplateData](data Data) shape {
	request := convert[ec2types.RequestLaunchTemplateData](data)
	slices.Sort(request.SecurityGroupIds)
	slices.SortFunc(request.BlockDeviceMappings, func(a, b ec2types.LaunchTemplateBlockDeviceMappingRequest) int {
		return cmp.Compare(aws.ToString(a.DeviceName), aws.ToString(b.DeviceName))
	})
	all, ours := convert[map[string]json.RawMessage](request), shape{}
	for _, field := range strings.Fields(`ImageId InstanceType KeyName UserData SecurityGroupIds BlockDeviceMappings MetadataOptions
		PrivateDnsNameOptions CapacityReservationSpecification EnclaveOptions`) {
		ours[field] = fmt.Sprintf("%.8x", sha256.Sum256(withoutBlanks(all[field])))
	}
	return ours
}

// withoutBlanks drops what is unset, empty or false, which AWS may spell in any of those ways.
func withoutBlanks(value json.RawMessage) []byte {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	var kept []byte
	switch text := string(value); {
	case text == `""` || text == "false":
	case json.Unmarshal(value, &object) == nil:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if inner := withoutBlanks(object[key]); len(inner) > 0 {
				kept = fmt.Appendf(kept, "%s(%s)", key, inner)
			}
		}
	case json.Unmarshal(value, &list) == nil:
		for _, item := range list {
			kept = fmt.Appendf(kept, "[%s]", withoutBlanks(item))
		}
	default:
		kept = value
	}
	return kept
}

// differences names the fields in which two shapes differ.
func (s shape) differences(other shape) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(field string) bool { return s[field] == other[field] }), ", ")
}
