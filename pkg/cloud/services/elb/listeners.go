package elb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/awserr"
	"github.com/drover/drover/pkg/converge"
)

// targetOf returns the ARN of the target group to which a listener forwards.
func targetOf(listener elbv2types.Listener) string {
	for _, action := range listener.DefaultActions {
		if action.TargetGroupArn != nil {
			return *action.TargetGroupArn
		}
		if action.ForwardConfig != nil && len(action.ForwardConfig.TargetGroups) > 0 {
			return aws.ToString(action.ForwardConfig.TargetGroups[0].TargetGroupArn)
		}
	}
	return ""
}

func (s *Service) lookListeners(ctx context.Context) (converge.Finding, error) {
	lb := &s.Found.APIServerELB
	// Only a plan comes here before there is a load balancer.
	if lb.ARN == "" {
		finding := converge.Finding{State: converge.Absent, Owned: true}
		for _, r := range s.routes() {
			finding.Converge = append(finding.Converge, s.createListener(r.port, ""))
		}
		return finding, nil
	}
	listeners, err := s.View.Listeners(ctx, lb.ARN)
	if err != nil {
		return converge.Finding{}, awserr.AsLag(err)
	}
	finding := converge.Finding{State: converge.Usable, Owned: !s.supplied}
	lb.ELBListeners = nil
	for _, r := range s.routes() {
		i := slices.IndexFunc(listeners, func(l elbv2types.Listener) bool { return aws.ToInt32(l.Port) == r.port })
		group := s.groups[r.port]
		switch {
		case s.supplied && i < 0:
			return converge.Failure(infrav1.InvalidConfigurationReason, "%s is yours, and has no listener on port %d. Add one", s.networkSubject(), r.port), nil
		case s.supplied:
			group = infrav1.TargetGroup{ARN: targetOf(listeners[i]), Port: int64(r.targetPort), Protocol: infrav1.ELBProtocolTCP, VpcID: s.Found.VPC.ID}
		case i < 0:
			finding.State = converge.Incomplete
			finding.Converge = append(finding.Converge, s.createListener(r.port, group.ARN))
		default:
			finding.Converge = append(finding.Converge, s.redirect(listeners[i], group.ARN)...)
		}
		lb.ELBListeners = append(lb.ELBListeners, infrav1.Listener{Protocol: infrav1.ELBProtocolTCP, Port: int64(r.port), TargetGroup: group})
	}
	slices.SortFunc(lb.ELBListeners, func(a, b infrav1.Listener) int { return cmp.Compare(a.Port, b.Port) })
	if s.supplied {
		return finding, nil
	}
	for _, listener := range listeners {
		if _, wanted := s.groups[aws.ToInt32(listener.Port)]; !wanted {
			finding.Converge = append(finding.Converge, s.deleteListener(listener))
		}
	}
	return finding, nil
}

func (s *Service) listenerSubject(port int32) string {
	return fmt.Sprintf("listener %d of %s", port, s.networkSubject())
}

func forwardTo(groupARN string) []elbv2types.Action {
	return []elbv2types.Action{{Type: elbv2types.ActionTypeEnumForward, TargetGroupArn: &groupARN}}
}

func (s *Service) createListener(port int32, groupARN string) converge.Change {
	return converge.Change{Verb: converge.Create, Subject: s.listenerSubject(port), Do: func(ctx context.Context) error {
		// A port can have only one listener, and it goes with its load balancer, so this needs no intent.
		_, err := s.api.V2.CreateListener(ctx, &elbv2.CreateListenerInput{
			LoadBalancerArn: &s.Found.APIServerELB.ARN, Port: &port, Protocol: elbv2types.ProtocolEnumTcp, DefaultActions: forwardTo(groupARN),
			Tags: v2Tags(s.Tags(listenersKey, s.Name, role).Set),
		})
		return awserr.AsLag(err, "DuplicateListener")
	}}
}

func (s *Service) redirect(listener elbv2types.Listener, groupARN string) []converge.Change {
	return update(s.listenerSubject(aws.ToInt32(listener.Port)), "target group", targetOf(listener), groupARN, func(ctx context.Context) error {
		_, err := s.api.V2.ModifyListener(ctx, &elbv2.ModifyListenerInput{ListenerArn: listener.ListenerArn, DefaultActions: forwardTo(groupARN)})
		return awserr.AsLag(err)
	})
}

func (s *Service) deleteListener(listener elbv2types.Listener) converge.Change {
	return converge.Change{Verb: converge.Delete, Subject: s.listenerSubject(aws.ToInt32(listener.Port)), Do: func(ctx context.Context) error {
		_, err := s.api.V2.DeleteListener(ctx, &elbv2.DeleteListenerInput{ListenerArn: listener.ListenerArn})
		return awserr.IgnoreNotFound(err)
	}}
}
