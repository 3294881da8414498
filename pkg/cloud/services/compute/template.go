package compute

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/cloud/owned"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/cloud/tags"
	"github.com/drover/drover/pkg/converge"
	"github.com/drover/drover/pkg/kubeversion"
)

// Template serves one pass over a node group's launch template.
type Template struct {
	scope.NodeGroup
	api  TemplateAPI
	kind owned.Kind[ec2types.LaunchTemplate]
}

func templateKind(base scope.Base) owned.Kind[ec2types.LaunchTemplate] {
	return owned.Kind[ec2types.LaunchTemplate]{Base: base, List: &base.View.LaunchTemplates, Name: string(scope.LaunchTemplateKey), Noun: "launch template"}
}

// LaunchTemplate returns the step that keeps a pool's template, if it has one.
func LaunchTemplate(pool scope.NodeGroup, api TemplateAPI) []converge.Resource {
	if pool.Spec.AWSLaunchTemplate == nil {
		return nil
	}
	return []converge.Resource{converge.Step{Name: scope.LaunchTemplateKey, Look: (&Template{pool, api, templateKind(pool.Base)}).look}}
}

// TemplateSweep returns the step that deletes the templates of a cluster's pools that were removed by force.
func TemplateSweep(base scope.Base, api TemplateAPI) converge.Resource {
	kind := templateKind(base)
	return kind.Sweep([]converge.Key{scope.NetworkKey}, func(template ec2types.LaunchTemplate) []converge.Change { return deleteTemplate(kind, api, template) })
}

func deleteTemplate(kind owned.Kind[ec2types.LaunchTemplate], api TemplateAPI, template ec2types.LaunchTemplate) []converge.Change {
	return []converge.Change{kind.Delete(template, func(ctx context.Context, id *string) error {
		_, err := api.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: id})
		return err
	})}
}

func (t *Template) look(ctx context.Context) (converge.Finding, error) {
	key, name := t.Key(scope.LaunchTemplateKey), t.Spec.AWSLaunchTemplate.Name
	template, err := t.kind.Find(ctx, key)
	switch {
	case err != nil || template == nil && converge.Deleting(ctx):
		return converge.Removal(nil), err
	case converge.Deleting(ctx):
		return converge.Removal(deleteTemplate(t.kind, t.api, *template)), nil
	case t.AheadOfControlPlane():
		// The image for that version would give nodes that may not join yet.
		return converge.Waiting("launch template %s waits for the control plane to reach %s", name, kubeversion.Of(t.Version)), nil
	}
	versions, err := t.candidates(ctx, template)
	if err != nil {
		return converge.Finding{}, err
	}
	data, description, err := t.wantedData(ctx, versions)
	if err != nil {
		return converge.Finding{}, err
	}
	wantedTags := t.Tags(key, name, "node", t.CloudProviderTag())
	if template == nil {
		return t.kind.Absent(ctx, key, name, func(ctx context.Context, token string) (ec2types.LaunchTemplate, error) {
			reply, err := t.api.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
				LaunchTemplateName: &name, LaunchTemplateData: data, VersionDescription: &description, ClientToken: &token,
				TagSpecifications: wantedTags.Set.OnCreate(ec2types.ResourceTypeLaunchTemplate),
			})
			if err != nil {
				return ec2types.LaunchTemplate{}, err
			}
			reply.LaunchTemplate.Tags = wantedTags.Set.EC2()
			return *reply.LaunchTemplate, nil
		})
	}

	id, subject := aws.ToString(template.LaunchTemplateId), t.kind.Subject(*template)
	finding := converge.Finding{State: converge.Usable, Owned: true, Converge: wantedTags.Changes(subject, tags.FromEC2(template.Tags), tags.EC2Writer(t.api, id))}
	use := func(version *int64) {
		t.Found.TemplateID, t.Found.TemplateVersion, t.Found.CustomImage = id, aws.ToInt64(version), data.ImageId != nil
	}
	wanted, changed := shapeOf(data), ""
	for _, version := range versions {
		if changed = wanted.differences(shapeOf(version.LaunchTemplateData)); changed == "" {
			use(version.VersionNumber)
			return finding, nil
		}
	}
	finding.State = converge.Incomplete
	finding.Converge = append(finding.Converge, converge.Change{Verb: converge.Update, Subject: subject, Field: "a version with new " + changed, Do: func(ctx context.Context) error {
		// After a lost reply the latest version is either the wanted one, or the same as now.
		token := t.Journal.Digest(fmt.Sprint(id, aws.ToInt64(template.LatestVersionNumber), description, wanted))
		reply, err := t.api.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateId: &id, LaunchTemplateData: data, VersionDescription: &description, ClientToken: &token})
		if err == nil {
			use(reply.LaunchTemplateVersion.VersionNumber)
		}
		return err
	}})
	return finding, nil
}

// candidates returns the version that the group runs, and then the latest. To prefer the first keeps a
// version that someone else has added, or an edit that was undone, from replacing any node.
func (t *Template) candidates(ctx context.Context, template *ec2types.LaunchTemplate) ([]ec2types.LaunchTemplateVersion, error) {
	if template == nil {
		return nil, nil
	}
	group, err := t.View.NodeGroup(ctx, t.EKSName, t.Name)
	if err != nil {
		return nil, err
	}
	numbers := []int64{aws.ToInt64(template.LatestVersionNumber)}
	if group != nil && group.LaunchTemplate != nil && aws.ToString(group.LaunchTemplate.Id) == aws.ToString(template.LaunchTemplateId) {
		if running, err := strconv.ParseInt(aws.ToString(group.LaunchTemplate.Version), 10, 64); err == nil {
			numbers = slices.Compact(append([]int64{running}, numbers...))
		}
	}
	var versions []ec2types.LaunchTemplateVersion
	for _, number := range numbers {
		version, err := t.View.LaunchTemplateVersion(ctx, aws.ToString(template.LaunchTemplateId), number)
		if err != nil {
			return nil, awserr.AsLag(err)
		}
		versions = append(versions, *version)
	}
	return versions, nil
}
