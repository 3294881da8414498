package webhooks

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/intent"
	"github.com/drover/drover/pkg/cloud/scope"
)

func (c *checker) loadBalancer(path *field.Path, cluster infrav1.AWSClusterSpec) {
	spec := ptr.Deref(cluster.ControlPlaneLoadBalancer, infrav1.AWSLoadBalancerSpec{})
	c.forbid(spec.LoadBalancerType == infrav1.LoadBalancerTypeALB, path.Child("loadBalancerType"), "Drover does not support alb. Use nlb")
	c.unsupported(path, map[string]bool{"disableHostsRewrite": spec.DisableHostsRewrite})
	only(c, path.Child("targetGroupIPType"), spec.TargetGroupIPType, "ipv4")
	only(c, path.Child("dnsResolutionCheck"), spec.DNSResolutionCheck, "None")
	if spec.LoadBalancerType == infrav1.LoadBalancerTypeDisabled {
		configured := spec.Name != nil || spec.CrossZoneLoadBalancing || spec.HealthCheck != nil || spec.HealthCheckProtocol != nil ||
			len(spec.Subnets)+len(spec.AdditionalSecurityGroups)+len(spec.IngressRules) > 0
		c.forbid(configured, path, "a disabled load balancer can have no other settings")
	}
	c.ingressRules(path.Child("ingressRules"), spec.IngressRules)
	c.forbid(len(spec.IngressRules) > 0 && cluster.NetworkSpec.SecurityGroupOverrides[infrav1.SecurityGroupAPIServerLB] != "",
		path.Child("ingressRules"), overridden, infrav1.SecurityGroupAPIServerLB)
	c.healthCheck(path.Child("healthCheckProtocol"), path.Child("healthCheck"), spec.HealthCheckProtocol, spec.HealthCheck, spec.LoadBalancerType.IsClassic())

	ports := []int64{int64(cmp.Or(cluster.ControlPlaneEndpoint.Port, infrav1.DefaultAPIServerPort))}
	for i, listener := range spec.AdditionalListeners {
		at := path.Child("additionalListeners").Index(i)
		c.invalid(slices.Contains(ports, listener.Port), at.Child("port"), strconv.FormatInt(listener.Port, 10), "already has a listener")
		ports = append(ports, listener.Port)
		only(c, at.Child("protocol"), &listener.Protocol, infrav1.ELBProtocolTCP)
		only(c, at.Child("targetGroupIPType"), listener.TargetGroupIPType, "ipv4")
		if check := listener.HealthCheck; check != nil {
			at = at.Child("healthCheck")
			c.healthCheck(at.Child("protocol"), at, check.Protocol, &check.HealthCheckTiming, false)
			c.forbid(check.Path != nil && ptr.Deref(check.Protocol, infrav1.ELBProtocolTCP) == infrav1.ELBProtocolTCP, at.Child("path"), "needs protocol HTTP or HTTPS")
			if text := ptr.Deref(check.Port, "traffic-port"); text != "traffic-port" {
				port, err := strconv.ParseUint(text, 10, 16)
				c.invalid(err != nil || port == 0, at.Child("port"), text, "must be a port number, or traffic-port")
			}
		}
	}
}

func (c *checker) healthCheck(protocolPath, timingPath *field.Path, protocol *infrav1.ELBProtocol, timing *infrav1.HealthCheckTiming, classic bool) {
	chosen := ptr.Deref(protocol, infrav1.ELBProtocolTCP)
	c.invalid(chosen == infrav1.ELBProtocolUDP, protocolPath, string(chosen), "AWS has no UDP health check")
	c.invalid(!classic && (chosen == infrav1.ELBProtocolSSL || chosen == infrav1.ELBProtocolTLS), protocolPath, string(chosen), "needs a classic load balancer. Use TCP or HTTPS")
	values := timing.Values()
	timeout := strconv.Itoa(int(values.Timeout))
	c.invalid(values.Timeout >= values.Interval, timingPath.Child("timeoutSeconds"), timeout, "must be under the interval of %d seconds", values.Interval)
	c.invalid(classic && values.Timeout > 60, timingPath.Child("timeoutSeconds"), timeout, "a classic load balancer allows 60 seconds at most")
}

// loadBalancerUpdate lets a name that collided be corrected, for as long as no load balancer exists.
func (c *checker) loadBalancerUpdate(path *field.Path, oldCluster, nextCluster *infrav1.AWSCluster) {
	exists := oldCluster.Status.Network.APIServerELB.Name != "" || oldCluster.Spec.ControlPlaneEndpoint.Host != ""
	for key, entry := range journalOf(oldCluster).Entries {
		exists = exists || key.Kind() == string(scope.LoadBalancerKey) && entry.Phase != intent.Closed
	}
	if !exists {
		return
	}
	const why = "another load balancer would have another DNS name"
	old, next := oldCluster.Spec.ControlPlaneLoadBalancer, nextCluster.Spec.ControlPlaneLoadBalancer
	immutable(c, path.Child("name"), old.Name, next.Name, why)
	immutable(c, path.Child("scheme"), old.Scheme, next.Scheme, why)
	if !old.LoadBalancerType.IsClassic() || !next.LoadBalancerType.IsClassic() {
		immutable(c, path.Child("loadBalancerType"), old.LoadBalancerType, next.LoadBalancerType, why)
	}
}
