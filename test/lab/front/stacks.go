package front

import (
	"encoding/json"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"
)

// refuseIdleUpdates turns down an update that would change nothing in a stack.
func refuseIdleUpdates(c *call, next handler) *reply {
	if !c.is(stackService, "CreateStack", "UpdateStack") {
		return next(c)
	}
	form := maps.Clone(c.form)
	form.Del("Action")
	key := "stack " + form.Get("StackName")
	if c.action == "UpdateStack" && c.region.tokens[key].parameters == form.Encode() {
		return c.refuse("ValidationError", "No updates are to be performed.")
	}
	answer := next(c)
	if answer.ok() {
		c.region.tokens[key] = storedReply{parameters: form.Encode()}
	}
	return answer
}

// Moto cannot make a stack's IAM groups. They are made beside the stack, which then names them.
func mendStackGroups(c *call, next handler) *reply {
	if !c.is(stackService, "CreateStack", "UpdateStack") {
		return next(c)
	}
	var template struct {
		Resources map[string]struct {
			Type       string
			Properties struct{ GroupName string }
		}
	}
	body, err := yaml.YAMLToJSON([]byte(c.form.Get("TemplateBody")))
	if err != nil || json.Unmarshal(body, &template) != nil {
		return next(c)
	}
	for id, resource := range template.Resources {
		if name := resource.Properties.GroupName; resource.Type == "AWS::IAM::Group" {
			c.region.ask(iamService, "CreateGroup", "GroupName", name)
			body = []byte(strings.ReplaceAll(string(body), `{"Ref":"`+id+`"}`, string(copyAs[json.RawMessage](name))))
			c.form.Set("TemplateBody", string(body))
		}
	}
	return next(c)
}

// CloudFormation detaches a role's policies before it deletes the role, and moto does not.
func mendStackDeletion(c *call, next handler) *reply {
	if !c.is(stackService, "DeleteStack") {
		return next(c)
	}
	for _, resource := range c.region.ask(stackService, "DescribeStackResources", "StackName", c.form.Get("StackName")).holders("ResourceType") {
		if role := resource.get("PhysicalResourceId"); resource.get("ResourceType") == "AWS::IAM::Role" {
			for _, policy := range c.region.ask(iamService, "ListAttachedRolePolicies", "RoleName", role).all("PolicyArn") {
				c.region.ask(iamService, "DetachRolePolicy", "RoleName", role, "PolicyArn", policy.text)
			}
		}
	}
	return next(c)
}
