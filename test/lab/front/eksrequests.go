package front

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"k8s.io/utils/ptr"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
)

func onTagged(action, resource string, set map[string]string) request {
	context := map[string]string{}
	for key, value := range set {
		context["aws:ResourceTag/"+key] = value
	}
	return request{action: action, resource: resource, context: context, missing: set == nil}
}

func passRole(arn, service string) request {
	return request{action: "iam:PassRole", resource: arn, context: map[string]string{"iam:PassedToService": service}}
}

// eksTarget returns the ARN of the resource against which a call is checked, or "" if that does not exist.
// A call that adds a part is checked against the cluster.
func (c *call) eksTarget() string {
	e := c.region.clusters[c.clusterName()]
	switch action := c.action; {
	case e == nil:
		return c.text("resourceArn")
	case strings.HasPrefix(action, "Create") || action == "AssociateIdentityProviderConfig":
	case strings.Contains(action, "Nodegroup"):
		return aws.ToString(ptr.Deref(e.groups[c.text("nodegroupName")], nodeGroup{}).NodegroupArn)
	case strings.Contains(action, "Fargate"):
		return aws.ToString(ptr.Deref(e.profiles[c.text("fargateProfileName")], ekstypes.FargateProfile{}).FargateProfileArn)
	case strings.Contains(action, "Addon"):
		return aws.ToString(ptr.Deref(e.addons[c.text("addonName")], ekstypes.Addon{}).AddonArn)
	case strings.Contains(action, "Access"):
		return aws.ToString(ptr.Deref(e.entries[c.text("principalArn")], accessEntry{}).AccessEntryArn)
	case strings.Contains(action, "PodIdentity"):
		return aws.ToString(ptr.Deref(e.podIdentities[c.text("associationId")], ekstypes.PodIdentityAssociation{}).AssociationArn)
	case strings.Contains(action, "IdentityProvider"):
		for _, provider := range e.providers {
			return *provider.IdentityProviderConfigArn
		}
	}
	return *e.Arn
}

func eksRequests(c *call, action string) []request {
	var input struct {
		Tags           map[string]string
		ComputeConfig  ekstypes.ComputeConfigRequest
		LaunchTemplate ekstypes.LaunchTemplateSpecification
	}
	_ = json.Unmarshal(c.body, &input) // A call without a body has none of these.
	target := c.eksTarget()
	requests := []request{onTagged(action, target, c.region.eksTags[target])}
	tagging := creation(c, "eks:TagResource", "*", "", input.Tags)[0]
	switch {
	case c.action == "CreateCluster":
		requests[0] = request{action: action, resource: "*", context: tagging.context}
		fallthrough
	case c.action != "TagResource" && len(input.Tags) > 0:
		requests = append(requests, tagging)
	case c.action == "TagResource":
		// IAM has the same keys for this action whether or not it is part of a create.
		maps.Copy(requests[0].context, tagging.context)
	}
	service := map[bool]string{true: "pods.eks.amazonaws.com", false: "eks.amazonaws.com"}[strings.Contains(c.action, "PodIdentity")]
	for _, role := range []string{c.text("roleArn"), c.text("nodeRole"), c.text("podExecutionRoleArn"), c.text("serviceAccountRoleArn"), aws.ToString(input.ComputeConfig.NodeRoleArn)} {
		if role != "" {
			requests = append(requests, passRole(role, service))
		}
	}
	if id := input.LaunchTemplate.Id; id != nil {
		requests = append(requests, c.region.launchRequests(*id, aws.ToString(input.LaunchTemplate.Version))...)
	}
	return requests
}

func scalingRequests(c *call, action string) []request {
	requests := []request{onTagged(action, c.arn("autoScalingGroup:*:autoScalingGroupName/"+c.form.Get("AutoScalingGroupName")), nil)}
	if group, _ := c.scalingGroup(); c.action == "CreateAutoScalingGroup" {
		requests = creation(c, action, requests[0].resource, "", c.memberTags())[:1]
	} else if group != nil {
		requests[0] = onTagged(action, *group.AutoScalingGroupARN, group.tags())
	}
	for _, name := range c.names() {
		switch value := c.form.Get(name); {
		case strings.HasSuffix(name, "RoleARN"):
			requests = append(requests, passRole(value, "autoscaling.amazonaws.com"))
		case strings.HasSuffix(name, "LaunchTemplateId"):
			requests = append(requests, c.region.launchRequests(value, c.form.Get(strings.TrimSuffix(name, "LaunchTemplateId")+"Version"))...)
		}
	}
	return requests
}

// launchRequests returns those of the trial launch that EKS and Auto Scaling make in the name of their caller.
func (r *region) launchRequests(templateID, version string) []request {
	requests := []request{onTagged("ec2:RunInstances", "arn:aws:ec2:*:*:launch-template/"+templateID, r.ec2Tags(templateID))}
	if _, data := r.templateData(&templateID, nil, &version); data != nil {
		requests = append(requests, requestsOf(r.ownCall(ec2Service, "RunInstances", maps.Clone(data)))...)
	}
	return requests
}

func iamRequests(c *call, action string) []request {
	name := c.form.Get("RoleName")
	switch {
	case c.action == "CreateRole":
		requests := creation(c, action, c.region.roleARN(name), "iam:TagRole", c.memberTags())
		// IAM has no key that says that the tagging is part of a create.
		requests[len(requests)-1].context = requests[0].context
		return requests
	case name != "":
		role := c.region.ask(iamService, "GetRole", "RoleName", name)
		return []request{onTagged(action, c.region.roleARN(name), map[bool]map[string]string{true: keysAndValues(role)}[role != nil])}
	case strings.Contains(c.action, "OpenIDConnectProvider"):
		arn := cmp.Or(c.form.Get("OpenIDConnectProviderArn"), "arn:aws:iam::"+c.account+":oidc-provider/"+strings.TrimPrefix(c.form.Get("Url"), "https://"))
		return creation(c, action, arn, "iam:TagOpenIDConnectProvider", c.memberTags())
	}
	return nil
}
