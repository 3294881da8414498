package front

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// launchTemplate holds each version as the parameters of RunInstances.
type launchTemplate struct {
	name           string
	versions       map[int]url.Values
	latest, chosen int
}

func (r *region) addTemplateVersion(id, name string, launch url.Values) *asgtypes.LaunchTemplateSpecification {
	if r.templates[id] == nil {
		r.templates[id] = &launchTemplate{name: name, versions: map[int]url.Values{}, chosen: 1}
	}
	template := r.templates[id]
	template.latest++
	template.versions[template.latest] = launch
	return &asgtypes.LaunchTemplateSpecification{LaunchTemplateId: &id, LaunchTemplateName: &template.name, Version: new(strconv.Itoa(template.latest))}
}

// templateData resolves a reference to a version. The data is nil if there is none such.
func (r *region) templateData(id, name, version *string) (asgtypes.LaunchTemplateSpecification, url.Values) {
	for candidate, template := range r.templates {
		if candidate == aws.ToString(id) || id == nil && template.name == aws.ToString(name) {
			number, _ := strconv.Atoi(aws.ToString(version)) // Otherwise it is one of the words.
			number = cmp.Or(number, map[string]int{"$Latest": template.latest, "$Default": template.chosen, "": template.chosen}[aws.ToString(version)])
			return asgtypes.LaunchTemplateSpecification{LaunchTemplateId: &candidate, LaunchTemplateName: &template.name, Version: new(strconv.Itoa(number))}, template.versions[number]
		}
	}
	return asgtypes.LaunchTemplateSpecification{}, nil
}

// trackTemplates remembers what launch templates hold, for Auto Scaling and EKS to launch from.
func trackTemplates(c *call, next handler) *reply {
	if c.service != ec2Service || !strings.Contains(c.action, "LaunchTemplate") {
		return next(c)
	}
	r, launch := c.region, url.Values{}
	for name, values := range c.form {
		if name, isData := strings.CutPrefix(name, "LaunchTemplateData."); isData {
			launch[name] = values
		}
	}
	if data, err := base64.StdEncoding.DecodeString(launch.Get("UserData")); err != nil || len(data) > 16384 {
		return c.refuse("InvalidUserData.Malformed", "User data is limited to 16384 bytes, in base64.")
	}
	answer := next(c)
	switch {
	case !answer.ok():
	case c.action == "CreateLaunchTemplate" || c.action == "CreateLaunchTemplateVersion":
		r.addTemplateVersion(answer.xml().first("launchTemplateId"), answer.xml().first("launchTemplateName"), launch)
	case c.action == "DeleteLaunchTemplate":
		delete(r.templates, answer.xml().first("launchTemplateId"))
	}
	return answer
}
