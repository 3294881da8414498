package inventory

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/cloud/session"
	"github.com/drover/drover/pkg/cloud/tags"
)

// Poller lists instances once per identity and region, and wakes only the objects whose instance
// has changed. Subject identifies an object.
type Poller[Subject comparable] struct {
	inventory *Inventory
	wake      func(Subject)

	mu      sync.Mutex
	watches map[Subject]watch
	// polling holds the regions whose last poll has not returned, so that a slow one delays no other.
	polling map[*region]bool
}

type watch struct {
	region     *region
	session    *session.Session
	instanceID string
	digest     string
	since      time.Time
}

// NewPoller returns a poller that calls wake for each object that should look again.
func NewPoller[Subject comparable](inventory *Inventory, wake func(Subject)) *Poller[Subject] {
	return &Poller[Subject]{inventory: inventory, wake: wake, watches: map[Subject]watch{}, polling: map[*region]bool{}}
}

// Watch asks for a wake-up when the instance differs from how the object last saw it.
func (p *Poller[Subject]) Watch(subject Subject, s *session.Session, instance ec2types.Instance) {
	shared := p.inventory.region(s)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watches[subject] = watch{region: shared, session: s, instanceID: aws.ToString(instance.InstanceId), digest: digest(instance), since: time.Now()}
}

// Forget ends a watch. A region without watches is not polled, and its credentials are not used.
func (p *Poller[Subject]) Forget(subject Subject) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.watches, subject)
}

// Start polls until ctx ends.
func (p *Poller[Subject]) Start(ctx context.Context) error {
	ticker := time.NewTicker(min(InstancePeriod, p.inventory.maxAge))
	defer ticker.Stop()
	var running sync.WaitGroup
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			for shared, s := range p.due() {
				running.Go(func() { p.poll(ctx, shared, s) })
			}
		}
	}
}

// due returns the regions to poll, each with the session that was used last.
func (p *Poller[Subject]) due() map[*region]*session.Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := map[*region]watch{}
	for _, w := range p.watches {
		if !p.polling[w.region] && w.since.After(latest[w.region].since) {
			latest[w.region] = w
		}
	}
	sessions := map[*region]*session.Session{}
	for shared, w := range latest {
		sessions[shared], p.polling[shared] = w.session, true
	}
	return sessions
}

func (p *Poller[Subject]) poll(ctx context.Context, shared *region, s *session.Session) {
	instances, _, err := shared.instances.since(ctx, time.Now(), func(ctx context.Context) ([]ec2types.Instance, error) {
		return instanceKind.ask(ctx, s.EC2, instanceKind.shareOnly)
	})
	digests := map[string]string{}
	for _, instance := range instances {
		digests[aws.ToString(instance.InstanceId)] = digest(instance)
	}

	var changed []Subject
	p.mu.Lock()
	delete(p.polling, shared)
	for subject, w := range p.watches {
		// After a failure everybody looks: the snapshot serves them while it lasts, and then each
		// reports the failure or finds another way.
		if w.region == shared && (err != nil || digests[w.instanceID] != w.digest) {
			changed = append(changed, subject)
		}
	}
	p.mu.Unlock()
	for _, subject := range changed {
		p.wake(subject)
	}
}

// digest covers what a reconcile reports or repairs.
func digest(instance ec2types.Instance) string {
	text := fmt.Sprint(tags.FromEC2(instance.Tags), aws.ToString(instance.PublicIpAddress), aws.ToString(instance.PrivateIpAddress))
	if instance.State != nil {
		text += string(instance.State.Name)
	}
	groups := tags.From(instance.SecurityGroups, func(group ec2types.GroupIdentifier) (_, _ *string) { return group.GroupId, nil })
	if options := instance.MetadataOptions; options != nil {
		text += fmt.Sprint(options.HttpEndpoint, options.HttpTokens, options.HttpProtocolIpv6, options.InstanceMetadataTags, aws.ToInt32(options.HttpPutResponseHopLimit))
	}
	return text + groups.String()
}
