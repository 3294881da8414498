package front

import (
	"strings"

	"golang.org/x/time/rate"
)

type bucket = rate.Limiter

// limit is a published token bucket.
type limit struct {
	size   int
	refill float64
}

var ec2Limits = map[string]limit{
	"RunInstances": {5, 2}, "StartInstances": {5, 2}, "TerminateInstances": {100, 5}, "CreateTags": {100, 10}, "DeleteTags": {100, 10},
	"CreateNatGateway": {10, 1}, "DeleteNatGateway": {10, 1}, "ModifyNetworkInterfaceAttribute": {100, 5}, "ModifyInstanceMetadataOptions": {100, 5},
}

// limitOf returns the bucket from which a call takes a token, and its name.
func limitOf(c *call) (string, limit) {
	own := c.service + " " + c.action
	switch {
	case c.service == ec2Service && ec2Limits[c.action].size > 0:
		return own, ec2Limits[c.action]
	case c.service == ec2Service && isRead(c.action):
		return own, limit{100, 20}
	case c.service == ec2Service:
		return own, limit{50, 5}
	case c.isELB() && isRead(c.action):
		return c.service + " reads", limit{40, 10}
	case c.isELB() && (c.action == "CreateLoadBalancer" || c.action == "SetSubnets"):
		return c.service + " heavy", limit{10, 0.2}
	case c.isELB() && strings.Contains(strings.ToLower(c.action), "register"):
		return c.service + " targets", limit{20, 4}
	case c.isELB():
		return c.service + " writes", limit{20, 3}
	case c.service == quotasService:
		return own, limit{5, 5}
	case c.is("ssm", "PutParameter"):
		return own, limit{3, 3}
	default:
		return own, limit{50, 50}
	}
}

// SetSpeed changes the speed for what starts from now on, and fills every bucket.
func (f *Front) SetSpeed(speed float64) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.options.Speed = speed
	for _, r := range f.regions {
		clear(r.buckets)
	}
}

// throttle meters each account and region at AWS's published rates.
func throttle(c *call, next handler) *reply {
	name, published := limitOf(c)
	if c.region.buckets[name] == nil {
		c.region.buckets[name] = rate.NewLimiter(rate.Limit(published.refill*c.region.front.options.Speed), published.size)
	}
	if !c.region.buckets[name].Allow() {
		return c.refuse(Throttling, "Rate exceeded.")
	}
	return next(c)
}
