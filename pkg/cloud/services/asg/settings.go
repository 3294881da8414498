package asg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/converge"
)

func seconds(spec metav1.Duration) *int32 {
	return aws.Int32(int32(cmp.Or(spec.Duration, 5*time.Minute).Seconds()))
}

// settingsOf returns what the spec asks of the group, apart from its size. It leaves the template out while that is not known.
func (o *Own) settingsOf(ctx context.Context) (*autoscaling.UpdateAutoScalingGroupInput, error) {
	subnets, err := o.subnets(ctx)
	input := &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &o.Object, VPCZoneIdentifier: aws.String(strings.Join(subnets, ",")), CapacityRebalance: &o.spec.CapacityRebalance,
		DefaultCooldown: seconds(o.spec.DefaultCoolDown), DefaultInstanceWarmup: seconds(o.spec.DefaultInstanceWarmup), NewInstancesProtectedFromScaleIn: aws.Bool(o.Graceful()),
	}
	template := &asgtypes.LaunchTemplateSpecification{LaunchTemplateId: &o.Found.TemplateID, Version: aws.String(strconv.FormatInt(o.Found.TemplateVersion, 10))}
	switch policy := o.spec.MixedInstancesPolicy; {
	case o.Found.TemplateID == "":
	case policy == nil:
		input.LaunchTemplate = template
	default:
		shares := ptr.Deref(policy.InstancesDistribution, expv1.InstancesDistribution{})
		input.MixedInstancesPolicy = &asgtypes.MixedInstancesPolicy{
			LaunchTemplate: &asgtypes.LaunchTemplate{LaunchTemplateSpecification: template, Overrides: []asgtypes.LaunchTemplateOverrides{}},
			InstancesDistribution: &asgtypes.InstancesDistribution{
				OnDemandAllocationStrategy: aws.String(cmp.Or(string(shares.OnDemandAllocationStrategy), "prioritized")), SpotAllocationStrategy: aws.String(cmp.Or(string(shares.SpotAllocationStrategy), "lowest-price")),
				OnDemandBaseCapacity: aws.Int32(aws.ToInt32(shares.OnDemandBaseCapacity)), OnDemandPercentageAboveBaseCapacity: aws.Int32(ptr.Deref(shares.OnDemandPercentageAboveBaseCapacity, 100)),
			},
		}
		for _, override := range policy.Overrides {
			input.MixedInstancesPolicy.LaunchTemplate.Overrides = append(input.MixedInstancesPolicy.LaunchTemplate.Overrides, asgtypes.LaunchTemplateOverrides{InstanceType: &override.InstanceType})
		}
	}
	return input, err
}

func (o *Own) subnets(ctx context.Context) (ids []string, _ error) {
	for i, reference := range o.spec.Subnets {
		if id := aws.ToString(reference.ID); id != "" {
			ids = append(ids, id)
			continue
		}
		found, err := o.View.Subnets.Matching(ctx, o.Network.VPC.ID, scope.FiltersOf(reference))
		if len(found) == 0 {
			return nil, cmp.Or(err, converge.Problemf(infrav1.NotFoundReason, "no subnet in VPC %s matches subnets[%d].filters. Correct them", o.Network.VPC.ID, i))
		}
		for _, subnet := range found {
			ids = append(ids, aws.ToString(subnet.SubnetId))
		}
	}
	zones := o.spec.AvailabilityZones
	if len(zones) == 0 {
		zones = o.FailureDomains
	}
	for _, subnet := range o.Network.Subnets {
		if len(o.spec.Subnets) == 0 && scope.ZonalSubnets(zones, o.spec.AvailabilityZoneSubnetType)(subnet) {
			ids = append(ids, subnet.ResourceID)
		}
	}
	if len(ids) == 0 {
		return nil, converge.Problemf(infrav1.InvalidConfigurationReason, "none of the cluster's subnets is in the pool's zones and of its type. Correct availabilityZones, or set subnets")
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), nil
}

// describe returns, by name, the settings that a request holds.
func describe(input *autoscaling.UpdateAutoScalingGroupInput) map[string]string {
	fields := map[string]string{
		"bounds":             fmt.Sprintf("%d to %d", aws.ToInt32(input.MinSize), aws.ToInt32(input.MaxSize)),
		"subnets":            strings.Join(slices.Sorted(strings.SplitSeq(aws.ToString(input.VPCZoneIdentifier), ",")), " "),
		"capacity rebalance": fmt.Sprint(aws.ToBool(input.CapacityRebalance)), "protection": fmt.Sprint(aws.ToBool(input.NewInstancesProtectedFromScaleIn)),
		"cool-down": fmt.Sprint(aws.ToInt32(input.DefaultCooldown)), "warm-up": fmt.Sprint(aws.ToInt32(input.DefaultInstanceWarmup)),
	}
	if input.DesiredCapacity != nil {
		fields["size"] = fmt.Sprint(*input.DesiredCapacity)
	}
	if template := templateOf(asgtypes.AutoScalingGroup{LaunchTemplate: input.LaunchTemplate, MixedInstancesPolicy: input.MixedInstancesPolicy}); template != nil {
		fields["launch template"], fields["mix"] = aws.ToString(template.LaunchTemplateId)+" version "+aws.ToString(template.Version), "none"
	}
	if policy := input.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		shares := ptr.Deref(policy.InstancesDistribution, asgtypes.InstancesDistribution{})
		fields["mix"] = fmt.Sprintf("%d and %d%% on demand (%s), spot (%s) of", aws.ToInt32(shares.OnDemandBaseCapacity), ptr.Deref(shares.OnDemandPercentageAboveBaseCapacity, 100),
			ptr.Deref(shares.OnDemandAllocationStrategy, "prioritized"), ptr.Deref(shares.SpotAllocationStrategy, "lowest-price"))
		for _, override := range policy.LaunchTemplate.Overrides {
			fields["mix"] += " " + aws.ToString(override.InstanceType)
		}
	}
	return fields
}

// size returns the bounds, and the desired size unless that is an autoscaler's.
func (o *Own) size(group asgtypes.AutoScalingGroup) (least, most int32, desired *int32) {
	switch live := owned.Live(group); {
	case o.Autoscaled:
		return o.Least, o.Most, nil
	case o.Graceful():
		desired = aws.Int32(max(o.GracefulSize(live, aws.ToInt32(group.DesiredCapacity)), o.Least))
	case o.Found.Orders != nil:
		return aws.ToInt32(group.MinSize), aws.ToInt32(group.MaxSize), nil
	default:
		desired = aws.Int32(o.Pool.Size())
	}
	return o.Least, max(o.Most, *desired), desired
}

func (o *Own) lookSize(ctx context.Context) (converge.Finding, error) {
	if _, err := o.Find(ctx); o.Seen == nil || o.Seen.Status != nil {
		return converge.Removal(nil), err
	}
	group, subject := *o.Seen, o.named().Subject
	if converge.Deleting(ctx) {
		return o.lookSizeToDelete(group), nil
	}
	wanted, err := o.settingsOf(ctx)
	if err != nil {
		return converge.Finding{}, err
	}
	least, most, desired := o.size(group)
	wanted.MinSize, wanted.MaxSize, wanted.DesiredCapacity = &least, &most, desired
	have, want := describe(&autoscaling.UpdateAutoScalingGroupInput{
		MinSize: group.MinSize, MaxSize: group.MaxSize, DesiredCapacity: group.DesiredCapacity, VPCZoneIdentifier: group.VPCZoneIdentifier, CapacityRebalance: group.CapacityRebalance,
		NewInstancesProtectedFromScaleIn: group.NewInstancesProtectedFromScaleIn, DefaultCooldown: group.DefaultCooldown, DefaultInstanceWarmup: group.DefaultInstanceWarmup,
		LaunchTemplate: group.LaunchTemplate, MixedInstancesPolicy: group.MixedInstancesPolicy,
	}), describe(wanted)
	var differences []string
	for _, field := range slices.Sorted(maps.Keys(want)) {
		if have[field] != want[field] {
			differences = append(differences, fmt.Sprintf("%s from %s to %s", field, have[field], want[field]))
		}
	}
	// Instances are protected before the size can fall, and stay so for as long as the group asks it of new ones.
	finding := converge.Finding{State: converge.Usable, Owned: true, Converge: o.protectionChanges(group)}
	o.Found.TemplateInUse, o.Found.Resizing = o.Found.TemplateID != "" && have["launch template"] == want["launch template"], len(differences) > 0
	if len(differences) > 0 {
		finding.State = converge.Incomplete
		finding.Converge = append(finding.Converge, converge.Change{Verb: converge.Update, Subject: subject, Field: strings.Join(differences, ", "), Async: true, Do: func(ctx context.Context) error {
			_, err := o.api.UpdateAutoScalingGroup(ctx, wanted)
			return templateMayLag(err)
		}})
	} else if unbounded := o.Unbounded(); unbounded != nil {
		unbounded.Converge = finding.Converge
		return *unbounded, nil
	}
	return finding, nil
}

// lookSizeToDelete lets the group shrink to nothing, and keeps it from launching.
func (o *Own) lookSizeToDelete(group asgtypes.AutoScalingGroup) converge.Finding {
	desired := min(aws.ToInt32(group.DesiredCapacity), owned.Live(group))
	if o.Found.Resizing = aws.ToInt32(group.MinSize) > 0 || desired < aws.ToInt32(group.DesiredCapacity); !o.Found.Resizing {
		return converge.Removal(nil)
	}
	return converge.Removal([]converge.Change{o.lowerMinimum(0, &desired)})
}

func (o *Own) lowerMinimum(least int32, desired *int32) converge.Change {
	return converge.Change{Verb: converge.Update, Subject: o.named().Subject, Field: fmt.Sprint("minimum size of ", least), Do: func(ctx context.Context) error {
		_, err := o.api.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &o.Object, MinSize: &least, DesiredCapacity: desired})
		return mayLag(err)
	}}
}

func (o *Own) protectionChanges(group asgtypes.AutoScalingGroup) (changes []converge.Change) {
	var ids []string
	protect := o.Graceful()
	for _, instance := range group.Instances {
		// Under Native, protection is someone else's unless it is left from Graceful.
		ours := protect || aws.ToBool(group.NewInstancesProtectedFromScaleIn)
		if ours && instance.LifecycleState == asgtypes.LifecycleStateInService && aws.ToBool(instance.ProtectedFromScaleIn) != protect {
			ids = append(ids, aws.ToString(instance.InstanceId))
		}
	}
	for batch := range slices.Chunk(ids, 50) {
		changes = append(changes, converge.Change{Verb: converge.Update, Subject: o.named().Subject, Field: fmt.Sprintf("protection of %s, to %t", owned.Abridge(batch), protect), Do: func(ctx context.Context) error {
			_, err := o.api.SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: &o.Object, InstanceIds: batch, ProtectedFromScaleIn: &protect})
			return mayLag(err)
		}})
	}
	return changes
}

// instanceTypes returns those that the group may launch.
func (o *Own) instanceTypes() []string {
	var types []string
	for _, override := range ptr.Deref(o.spec.MixedInstancesPolicy, expv1.MixedInstancesPolicy{}).Overrides {
		types = append(types, override.InstanceType)
	}
	if len(types) == 0 {
		return []string{o.Template.InstanceType}
	}
	return types
}

// isBehind reports whether an instance differs from what the group would launch in its place.
func (o *Own) isBehind(group asgtypes.AutoScalingGroup, instance asgtypes.Instance) bool {
	if o.KeepOutdated || o.Found.TemplateID == "" {
		return false
	}
	template := ptr.Deref(instance.LaunchTemplate, asgtypes.LaunchTemplateSpecification{})
	return aws.ToString(template.LaunchTemplateId) != o.Found.TemplateID || o.Found.Revisions[versionOf(&template)] != o.Found.Revisions[o.Found.TemplateVersion] ||
		!slices.Contains(o.instanceTypes(), aws.ToString(instance.InstanceType)) || !slices.Contains(group.AvailabilityZones, aws.ToString(instance.AvailabilityZone))
}
