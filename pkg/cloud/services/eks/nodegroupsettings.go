package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/kubeversion"
)

// rolloutField is the update that replaces the nodes.
const rolloutField = "nodes"

func (g *NodeGroup) lookSettings(ctx context.Context) (converge.Finding, error) {
	updates := updater{Base: g.Base, key: GroupSettingsKey, subject: g.named().Subject, target: eks.DescribeUpdateInput{Name: &g.EKSName, NodegroupName: &g.Name}}
	if err := updates.follow(ctx); err != nil {
		return converge.Finding{}, err
	}
	group, err := g.View.NodeGroup(ctx, g.EKSName, g.Name)
	if group == nil || group.ScalingConfig == nil {
		return converge.Waiting("EKS has yet to show %s", updates.subject), err
	}
	scaling, err := g.scalingUpdate(ctx, *group.ScalingConfig)
	if err != nil {
		return converge.Finding{}, err
	}
	rollout, obstacle := g.rollout(*group)
	finding := updates.finding(group.Status == ekstypes.NodegroupStatusUpdating, differences(scaling, g.labelUpdate(*group), g.taintUpdate(*group), g.optionUpdate(*group), rollout))

	field, _ := updates.running()
	g.Found.Replacing = field == rolloutField
	switch behind := rollout.from != rollout.to || obstacle != nil; {
	case g.Found.Replacing:
	case !g.Found.CustomImage && group.AmiType != ekstypes.AMITypesCustom:
		g.Found.Version = kubeversion.Of(aws.ToString(group.Version))
	case !behind && g.Found.TemplateID != "":
		// EKS does not know what an image of the user's runs.
		g.Found.Version = cmp.Or(kubeversion.Of(g.Version), kubeversion.Of(aws.ToString(group.Version)))
	}

	least, most, desired := g.Size()
	switch {
	case finding.State != converge.Usable:
		return finding, nil
	case obstacle != nil:
		return *obstacle, nil
	case !g.Autoscaled && desired != g.Replicas:
		return converge.Failure(infrav1.InvalidConfigurationReason, "the MachinePool asks for %d replicas, and spec.scaling allows from %d to %d. Change either", g.Replicas, least, most), nil
	}
	return finding, nil
}

// rollout returns the update that replaces the nodes, or what stands in its way.
func (g *NodeGroup) rollout(group ekstypes.Nodegroup) (update, *converge.Finding) {
	subject, current := g.named().Subject, kubeversion.Of(aws.ToString(group.Version))
	wanted, custom := cmp.Or(kubeversion.Of(g.Version), current), group.AmiType == ekstypes.AMITypesCustom
	refuse := func(format string, args ...any) (update, *converge.Finding) {
		return update{}, new(converge.Failure(infrav1.InvalidConfigurationReason, format, args...))
	}
	switch {
	case g.AheadOfControlPlane():
		return update{}, new(updating("%s waits for the control plane to reach %s", subject, wanted))
	case g.Spec.AWSLaunchTemplate != nil && g.Found.TemplateID == "":
		return update{}, new(converge.Waiting("%s waits for its launch template", subject))
	case custom != g.Found.CustomImage:
		return refuse("EKS cannot move %s between its own images and one of yours. Undo the change, and add a new pool", subject)
	case !custom && wanted < current:
		return refuse("%s runs %s, and EKS cannot take it back to %s. Raise the MachinePool's version", subject, current, wanted)
	case successors[expv1.AMIType(group.AmiType)] != "" && wanted > kubeversion.LastAmazonLinux2:
		return refuse("%s runs Amazon Linux 2, which ends with Kubernetes %s. Add a pool with amiType %s, and delete this one",
			subject, kubeversion.LastAmazonLinux2, successors[expv1.AMIType(group.AmiType)])
	}
	input := &eks.UpdateNodegroupVersionInput{ClusterName: &g.EKSName, NodegroupName: &g.Name, LaunchTemplate: g.template()}
	var from, to []string
	if !custom {
		// Without a version, EKS would move the group to the cluster's.
		input.Version, input.ReleaseVersion = aws.String(wanted.String()), g.Spec.AMIVersion
		from, to = append(from, "version "+current.String()), append(to, "version "+wanted.String())
	}
	if !custom && g.Spec.AMIVersion != nil {
		from, to = append(from, "release "+aws.ToString(group.ReleaseVersion)), append(to, "release "+*g.Spec.AMIVersion)
	}
	if input.LaunchTemplate != nil && group.LaunchTemplate != nil {
		from, to = append(from, "template version "+aws.ToString(group.LaunchTemplate.Version)), append(to, "template version "+*input.LaunchTemplate.Version)
	}
	return update{rolloutField, strings.Join(from, ", "), strings.Join(to, ", "), func(ctx context.Context, token *string) (*ekstypes.Update, error) {
		input.ClientRequestToken = token
		reply, err := g.writer.api.UpdateNodegroupVersion(ctx, input)
		return cmp.Or(reply, &eks.UpdateNodegroupVersionOutput{}).Update, err
	}}, nil
}

func (g *NodeGroup) configUpdate(field, from, to string, input eks.UpdateNodegroupConfigInput) update {
	return update{field, from, to, func(ctx context.Context, token *string) (*ekstypes.Update, error) {
		input.ClusterName, input.NodegroupName, input.ClientRequestToken = &g.EKSName, &g.Name, token
		reply, err := g.writer.api.UpdateNodegroupConfig(ctx, &input)
		return cmp.Or(reply, &eks.UpdateNodegroupConfigOutput{}).Update, err
	}}
}

func (g *NodeGroup) scalingUpdate(ctx context.Context, current ekstypes.NodegroupScalingConfig) (update, error) {
	hasLeast, hasMost, hasSize := aws.ToInt32(current.MinSize), aws.ToInt32(current.MaxSize), aws.ToInt32(current.DesiredSize)
	if !g.Autoscaled {
		const format = "%d (%d to %d)"
		least, most, size := g.Size()
		return g.configUpdate("size", fmt.Sprintf(format, hasSize, hasLeast, hasMost), fmt.Sprintf(format, size, least, most),
			eks.UpdateNodegroupConfigInput{ScalingConfig: &ekstypes.NodegroupScalingConfig{MinSize: &least, MaxSize: &most, DesiredSize: &size}}), nil
	}
	bounds := ptr.Deref(g.Spec.Scaling, expv1.Scaling{})
	least := ptr.Deref(bounds.MinSize, min(hasLeast, ptr.Deref(bounds.MaxSize, hasLeast)))
	most := ptr.Deref(bounds.MaxSize, max(hasMost, least))
	if least == hasLeast && most == hasMost {
		return update{}, nil
	}
	// An autoscaler sets the Auto Scaling group's size, of which EKS hears late.
	live := hasSize
	if g.Found.ScalingGroup != "" {
		group, err := g.View.ScalingGroups.ByName(ctx, g.Found.ScalingGroup)
		if err != nil {
			return update{}, err
		}
		live = ptr.Deref(ptr.Deref(group, asgtypes.AutoScalingGroup{}).DesiredCapacity, hasSize)
	}
	wanted := &ekstypes.NodegroupScalingConfig{MinSize: &least, MaxSize: &most}
	if min(live, hasSize) < least || max(live, hasSize) > most {
		wanted.DesiredSize = aws.Int32(min(max(live, least), most))
	}
	return g.configUpdate("size", fmt.Sprintf("(%d to %d)", hasLeast, hasMost), fmt.Sprintf("(%d to %d)", least, most), eks.UpdateNodegroupConfigInput{ScalingConfig: wanted}), nil
}

func (g *NodeGroup) labelUpdate(group ekstypes.Nodegroup) update {
	current, wanted := tags.Set(group.Labels), tags.Set(g.Spec.Labels)
	write, remove := tags.Wanted{Set: wanted, Dropped: current.Keys()}.Diff(current)
	payload := &ekstypes.UpdateLabelsPayload{RemoveLabels: remove}
	if len(write) > 0 {
		payload.AddOrUpdateLabels = write
	}
	return g.configUpdate("labels", "["+current.String()+"]", "["+wanted.String()+"]", eks.UpdateNodegroupConfigInput{Labels: payload})
}

func (g *NodeGroup) taints() []ekstypes.Taint {
	var taints []ekstypes.Taint
	for _, taint := range g.Spec.Taints {
		taints = append(taints, ekstypes.Taint{Key: &taint.Key, Value: optional(taint.Value), Effect: constant[ekstypes.TaintEffect](taint.Effect)})
	}
	return taints
}

func describeTaints(taints ...ekstypes.Taint) string {
	var texts []string
	for _, taint := range taints {
		texts = append(texts, fmt.Sprintf("%s=%s:%s", aws.ToString(taint.Key), aws.ToString(taint.Value), taint.Effect))
	}
	return listed(texts)
}

// taintUpdate adds before it removes, in updates of their own, so that no key is in both lists of one.
func (g *NodeGroup) taintUpdate(group ekstypes.Nodegroup) update {
	missingFrom := func(list, taints []ekstypes.Taint) []ekstypes.Taint {
		return slices.DeleteFunc(slices.Clone(taints), func(taint ekstypes.Taint) bool {
			return slices.ContainsFunc(list, func(other ekstypes.Taint) bool { return describeTaints(other) == describeTaints(taint) })
		})
	}
	if add := missingFrom(group.Taints, g.taints()); len(add) > 0 {
		return g.configUpdate("taints", "", describeTaints(add...), eks.UpdateNodegroupConfigInput{Taints: &ekstypes.UpdateTaintsPayload{AddOrUpdateTaints: add}})
	}
	remove := missingFrom(g.taints(), group.Taints)
	return g.configUpdate("taints", describeTaints(remove...), "", eks.UpdateNodegroupConfigInput{Taints: &ekstypes.UpdateTaintsPayload{RemoveTaints: remove}})
}

func (g *NodeGroup) updateConfig() *ekstypes.NodegroupUpdateConfig {
	spec := ptr.Deref(g.Spec.UpdateConfig, expv1.UpdateConfig{MaxUnavailable: aws.Int32(1)})
	return &ekstypes.NodegroupUpdateConfig{MaxUnavailable: spec.MaxUnavailable, MaxUnavailablePercentage: spec.MaxUnavailablePercentage}
}

func (g *NodeGroup) repairConfig() *ekstypes.NodeRepairConfig {
	return &ekstypes.NodeRepairConfig{Enabled: aws.Bool(aws.ToBool(ptr.Deref(g.Spec.NodeRepairConfig, expv1.NodeRepairConfig{}).Enabled))}
}

func (g *NodeGroup) optionUpdate(group ekstypes.Nodegroup) update {
	describe := func(pace *ekstypes.NodegroupUpdateConfig, repair *ekstypes.NodeRepairConfig) string {
		pace = cmp.Or(pace, &ekstypes.NodegroupUpdateConfig{})
		unavailable := fmt.Sprint(ptr.Deref(pace.MaxUnavailable, 1))
		if pace.MaxUnavailablePercentage != nil {
			unavailable = fmt.Sprintf("%d%%", *pace.MaxUnavailablePercentage)
		}
		return fmt.Sprintf("%s unavailable, repair %t", unavailable, repair != nil && aws.ToBool(repair.Enabled))
	}
	input := eks.UpdateNodegroupConfigInput{UpdateConfig: g.updateConfig(), NodeRepairConfig: g.repairConfig()}
	return g.configUpdate("options", describe(group.UpdateConfig, group.NodeRepairConfig), describe(input.UpdateConfig, input.NodeRepairConfig), input)
}
