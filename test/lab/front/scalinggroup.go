package front

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// launchRetry is how long Auto Scaling pauses after a launch has failed.
const launchRetry = time.Minute

// scalingGroup is an Auto Scaling group. Moto's launch at once, and know no hooks or protection.
type scalingGroup struct {
	asgtypes.AutoScalingGroup
	region  *region
	members []*member
	hooks   map[string]asgtypes.LifecycleHook
	// failure is why the last launch did not work, while another is needed.
	failure    string
	nextLaunch time.Time
	// owner is set if EKS has made the group.
	owner *nodeGroup
}

// member is an instance in a group.
type member struct {
	*Instance
	template asgtypes.LaunchTemplateSpecification
	state    asgtypes.LifecycleState
}

func (m *member) leaving() bool { return strings.HasPrefix(string(m.state), "Terminat") }

func (r *region) addScalingGroup(group asgtypes.AutoScalingGroup, subnets []string) *scalingGroup {
	name := *group.AutoScalingGroupName
	group.AutoScalingGroupARN = new(fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:%s:autoScalingGroupName/%s", r.region, r.account, randomID(16), name))
	group.CreatedTime, group.VPCZoneIdentifier, group.HealthCheckType = new(time.Now()), new(strings.Join(subnets, ",")), cmp.Or(group.HealthCheckType, new("EC2"))
	r.scalingGroups[name] = &scalingGroup{AutoScalingGroup: group, region: r, hooks: map[string]asgtypes.LifecycleHook{}}
	return r.scalingGroups[name]
}

func (s *scalingGroup) live() []*member {
	return slices.DeleteFunc(slices.Clone(s.members), (*member).leaving)
}

// template returns the version from which the group launches now.
func (s *scalingGroup) template() (asgtypes.LaunchTemplateSpecification, url.Values) {
	reference := s.LaunchTemplate
	return s.region.templateData(reference.LaunchTemplateId, reference.LaunchTemplateName, reference.Version)
}

func (s *scalingGroup) isCurrent(m *member) bool {
	current, _ := s.template()
	return reflect.DeepEqual(m.template, current)
}

// advance brings the group one step nearer to its desired size.
func (s *scalingGroup) advance() {
	r := s.region
	s.members = slices.DeleteFunc(s.members, func(m *member) bool { return m.Terminated && !r.ending(m.ID) })
	for _, m := range s.members {
		switch {
		case m.Terminated:
			m.state = asgtypes.LifecycleStateTerminating
		case m.state == asgtypes.LifecycleStatePending && !r.starting(m.ID):
			m.state = asgtypes.LifecycleStateInService
		}
	}
	switch live, desired := s.live(), int(*s.DesiredCapacity); {
	case len(live) < desired && time.Now().After(s.nextLaunch):
		s.launch()
	case len(live) > desired:
		// The default policy takes those with an old template first, and knows nothing of pods.
		s.terminate(live[max(0, slices.IndexFunc(live, func(m *member) bool { return !s.isCurrent(m) }))], false)
	case len(live) == desired:
		s.failure = ""
	}
}

func (s *scalingGroup) launch() {
	template, data := s.template()
	subnets, form := strings.Split(*s.VPCZoneIdentifier, ","), url.Values{"MinCount": {"1"}, "MaxCount": {"1"}}
	maps.Copy(form, data)
	form.Set("SubnetId", slices.MinFunc(subnets, func(a, b string) int { return cmp.Compare(s.countIn(a), s.countIn(b)) }))
	answer := s.region.perform("RunInstances", form)
	if !answer.ok() {
		s.failure, s.nextLaunch = answer.xml().first("Message")+" Launching EC2 instance failed.", time.Now().Add(s.region.front.scaled(launchRetry))
		return
	}
	m := &member{Instance: s.region.instances[answer.xml().first("instanceId")], template: template, state: asgtypes.LifecycleStatePending}
	m.group, s.members, s.failure = s, append(s.members, m), ""
	if s.owner != nil {
		m.Role = *s.owner.NodeRole
	}
	inherited := map[string]string{"aws:autoscaling:groupName": *s.AutoScalingGroupName}
	for _, tag := range s.Tags {
		if aws.ToBool(tag.PropagateAtLaunch) {
			inherited[*tag.Key] = aws.ToString(tag.Value)
		}
	}
	s.region.tag(m.ID, inherited)
}

func (s *scalingGroup) countIn(subnet string) int {
	return len(slices.DeleteFunc(s.live(), func(m *member) bool { return m.Launch.Get("SubnetId") != subnet }))
}

// terminate ends an instance, and lowers the desired size if it is not to be replaced.
func (s *scalingGroup) terminate(m *member, shrink bool) {
	if shrink {
		s.DesiredCapacity = new(*s.DesiredCapacity - 1)
	}
	m.state = asgtypes.LifecycleStateTerminating
	s.region.perform("TerminateInstances", url.Values{"InstanceId.1": {m.ID}})
}

func (s *scalingGroup) putTag(tag asgtypes.Tag) {
	s.dropTag(tag)
	tag.ResourceId, tag.ResourceType = s.AutoScalingGroupName, new("auto-scaling-group")
	s.Tags = append(s.Tags, copyAs[asgtypes.TagDescription](tag))
}

func (s *scalingGroup) dropTag(tag asgtypes.Tag) {
	s.Tags = slices.DeleteFunc(s.Tags, func(old asgtypes.TagDescription) bool { return *old.Key == *tag.Key })
}

func (s *scalingGroup) described() asgtypes.AutoScalingGroup {
	group := s.AutoScalingGroup
	for _, m := range s.members {
		group.Instances = append(group.Instances, asgtypes.Instance{
			InstanceId: &m.ID, InstanceType: &m.Type, AvailabilityZone: &m.Zone, HealthStatus: new("Healthy"), LifecycleState: m.state, LaunchTemplate: &m.template,
		})
	}
	return group
}
