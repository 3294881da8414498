package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/drover/drover/api/v1beta2"
	"github.com/drover/drover/cmd/drover/access"
	"github.com/drover/drover/controllers/pass"
	expv1 "github.com/drover/drover/exp/api/v1beta2"
	"github.com/drover/drover/pkg/cloud/scope"
	"github.com/drover/drover/pkg/fleet"
	"github.com/drover/drover/pkg/kinds"
	"github.com/drover/drover/pkg/manifest"
)

// proposal is the management cluster as the manifests would leave it.
type proposal struct {
	// objects holds those that the reconcilers read, and live what they were.
	objects, live map[fleet.ID]client.Object
	applied       map[fleet.ID]applied
	// outside holds the Secrets, namespaces and identities in the manifests.
	outside map[fleet.ID]bool
	prune   bool
}

// Plan returns what applying some manifests would do, and the positions of those objects that belong to no cluster. With prune, a
// Cluster among them loses the pools, MachineDeployments and Fargate profiles that are not.
func (p *Previewer) Plan(ctx context.Context, documents []manifest.Document, namespace string, prune bool) (_ []Result, strays []string, _ error) {
	next, err := p.propose(ctx, documents, namespace)
	if err != nil {
		return nil, nil, err
	}
	next.prune = prune
	placed := map[fleet.ID]bool{}
	var affected []*fleet.Cluster
	for _, cluster := range fleet.Group(slices.SortedFunc(maps.Values(next.objects), func(a, b client.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })) {
		ids := []fleet.ID{next.controlPlaneOf(cluster), fleet.IDOf(cluster.Cluster)}
		for _, member := range cluster.Members {
			ids = append(ids, fleet.IDOf(member))
		}
		for _, set := range next.machineSets(cluster) {
			ids = append(ids, set.id)
		}
		for _, id := range ids {
			placed[id] = true
		}
		if cluster.Spec.Topology.IsDefined() || cluster.OnAWS() {
			if slices.ContainsFunc(ids, next.has) || slices.ContainsFunc(fleet.All[*clusterv1.MachinePool](cluster), next.hasDataOf) {
				affected = append(affected, cluster)
			}
		}
	}
	for id := range next.applied {
		if !placed[id] && (slices.Contains(order, id.Kind) && !strings.HasSuffix(id.Kind, "Config") || strings.HasPrefix(id.Kind, "Machine") && id.Kind != "MachineHealthCheck" && id.Kind != "MachineDrainRule") {
			strays = append(strays, id.Kind+" "+id.Namespace+"/"+id.Name)
		}
	}
	slices.Sort(strays)
	return access.Each(ctx, affected, p.Timeout, p.Progress, func(ctx context.Context, cluster *fleet.Cluster) Result { return p.planCluster(ctx, next, cluster) }), strays, nil
}

func (n proposal) has(id fleet.ID) bool { return n.applied[id].after != nil }

func (n proposal) hasDataOf(pool *clusterv1.MachinePool) bool {
	return n.outside[fleet.ID{Kind: "Secret", Namespace: pool.Namespace, Name: ptr.Deref(pool.Spec.Template.Spec.Bootstrap.DataSecretName, "")}]
}

func (proposal) controlPlaneOf(cluster *fleet.Cluster) fleet.ID {
	return fleet.ID{Kind: cluster.Spec.ControlPlaneRef.Kind, Namespace: cluster.Namespace, Name: cluster.Spec.ControlPlaneRef.Name}
}

func (p *Previewer) propose(ctx context.Context, documents []manifest.Document, namespace string) (proposal, error) {
	next := proposal{live: map[fleet.ID]client.Object{}, applied: map[fleet.ID]applied{}, outside: map[fleet.ID]bool{}}
	positions, namespaces, changed := map[fleet.ID]manifest.Position{}, map[string]bool{}, map[fleet.ID]client.Object{}
	var errs []error
	for _, document := range documents {
		kind := document.GetKind()
		if document.SetNamespace(cmp.Or(document.GetNamespace(), namespace)); kind == "Namespace" || strings.HasSuffix(kind, "Identity") {
			document.SetNamespace("")
		}
		id := fleet.ID{Kind: kind, Namespace: document.GetNamespace(), Name: document.GetName()}
		if earlier, twice := positions[id]; twice {
			errs = append(errs, fmt.Errorf("%s: %s %s is at %s too. Keep one", document.Position, kind, id.Name, earlier))
			continue
		}
		positions[id] = document.Position
		object, err := p.admit(ctx, document, id, next)
		switch {
		case err != nil && (apierrors.ReasonForError(err) != "" || kind == "Secret"):
			errs = append(errs, fmt.Errorf("%s: %s %s: %w", document.Position, kind, id.Name, err))
		case err != nil:
			return next, fmt.Errorf("%s: %w", document.Position, err)
		case object == nil:
		case belongsToNoCluster(kind):
			p.outside.Store(id, object)
			next.outside[id] = true
		case implementsConditions(object):
			changed[id] = object
		}
		namespaces[id.Namespace] = id.Namespace != ""
	}
	for name, wanted := range namespaces {
		if !wanted || len(errs) > 0 {
			continue
		}
		objects, err := fleet.Load(ctx, p.Live, client.InNamespace(name))
		for _, object := range objects {
			next.live[fleet.IDOf(object)] = object
		}
		errs = append(errs, err)
		errs = slices.DeleteFunc(errs, func(err error) bool { return err == nil })
	}
	next.objects = maps.Clone(next.live)
	maps.Copy(next.objects, changed)
	return next, errors.Join(errs...)
}

func implementsConditions(object client.Object) bool {
	_, does := object.(conditions.Getter)
	return does
}

// admit returns the object that a document would become, or nil if no reconciler reads its kind.
func (p *Previewer) admit(ctx context.Context, document manifest.Document, id fleet.ID, next proposal) (client.Object, error) {
	switch {
	case id.Kind == "Secret" && strings.Contains(text(document.Unstructured, "data")+text(document.Unstructured, "stringData"), "ENC["):
		// The one in the cluster stands in for one that is encrypted.
		return nil, nil
	case id.Kind == "Secret":
		return secretOf(document)
	}
	result, err := p.tryApply(ctx, document.Unstructured)
	// The class may come with the manifests, and so cannot be checked against.
	if err != nil && result.before == nil && text(document.Unstructured, "spec", "topology") != "" && strings.Contains(err.Error(), "ClusterClass") {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	next.applied[id] = result
	return typed(p.Live.Scheme(), result.after)
}

func (p *Previewer) planCluster(ctx context.Context, next proposal, cluster *fleet.Cluster) Result {
	sets := next.machineSets(cluster)
	next.link(cluster)
	var notes Result
	if next.prune && next.has(fleet.IDOf(cluster.Cluster)) && !cluster.Spec.Topology.IsDefined() {
		next.pruneMembers(cluster, &notes)
	}
	s := p.newSandbox(cluster, false)
	if own := next.applied[fleet.IDOf(cluster.Cluster)]; text(own.before, "spec", "topology") != text(own.after, "spec", "topology") {
		s.remark(nameOf(cluster.Cluster), Unknown, "Cluster API derives the objects of a topology, so its edits are not planned")
	}
	if infrastructure, _ := cluster.Infrastructure(); infrastructure == nil {
		if !cluster.Spec.Topology.IsDefined() {
			s.remark(nameOf(cluster.Cluster), Blocked, "it names no AWSCluster or AWSManagedControlPlane that exists or is in the manifests")
		}
		return s.Result
	}
	s.standIn(ctx, next)
	s.rehearse(ctx, func(object string, run *pass.Rehearsed) { s.addPlan(object, run, s.exists()) })
	if s.Result.Mode == infrav1.ObserveMode || !s.Result.Mode.Known() {
		return s.Result
	}
	s.Entries, s.Nodes.Removed = append(s.Entries, notes.Entries...), s.Nodes.Removed+notes.Nodes.Removed
	for _, set := range sets {
		s.planMachines(ctx, set)
	}
	s.planUnbornMembers(ctx)
	return s.Result
}

// link does for new objects what Cluster API would: it gives them their owners, labels and data Secrets.
func (n proposal) link(cluster *fleet.Cluster) {
	for _, owner := range append(slices.Clone(cluster.Members), cluster.Cluster) {
		owner.SetLabels(labels.Merge(owner.GetLabels(), labels.Set{clusterv1.ClusterNameLabel: cluster.Name}))
		_, parts := fleet.References(owner)
		for _, id := range parts {
			if part := n.objects[id]; part != nil {
				part.SetOwnerReferences(util.EnsureOwnerRef(part.GetOwnerReferences(), metav1.OwnerReference{
					APIVersion: clusterv1.GroupVersion.String(), Kind: kinds.Of(owner), Name: owner.GetName(), UID: owner.GetUID(),
				}))
			}
		}
		if pool, is := owner.(*clusterv1.MachinePool); is && n.needsNewData(pool) {
			pool.Spec.Template.Spec.Bootstrap.DataSecretName = &pool.Spec.Template.Spec.Bootstrap.ConfigRef.Name
		}
	}
}

func (n proposal) needsNewData(pool *clusterv1.MachinePool) bool {
	before, existed := n.live[fleet.IDOf(pool)].(*clusterv1.MachinePool)
	config := pool.Spec.Template.Spec.Bootstrap.ConfigRef
	return config.IsDefined() && (!existed || before.Spec.Template.Spec.Bootstrap.ConfigRef != config)
}

// standIn makes up the data that another bootstrap provider has yet to write.
func (s *sandbox) standIn(ctx context.Context, next proposal) {
	for _, pool := range fleet.All[*clusterv1.MachinePool](s.Cluster) {
		config := pool.Spec.Template.Spec.Bootstrap.ConfigRef
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: config.Name}, Data: map[string][]byte{"value": []byte("#cloud-config\n")}}
		if next.needsNewData(pool) && s.reconcilers[config.Kind] == nil {
			if err := s.environment.Client.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
				s.failure(nameOf(pool), err)
			}
		}
	}
}

func (n proposal) pruneMembers(cluster *fleet.Cluster, notes *Result) {
	for _, member := range cluster.Members {
		if n.has(fleet.IDOf(member)) {
			continue
		}
		var doomed client.Object
		switch o := member.(type) {
		case *clusterv1.MachineDeployment:
			notes.count(nameOf(o), scope.Turnover{Removed: ptr.Deref(o.Status.Replicas, 0)})
		case *clusterv1.MachinePool:
			_, parts := fleet.References(o)
			doomed = n.objects[parts[0]]
			notes.count(nameOf(o), scope.Turnover{Removed: int32(len(o.Spec.ProviderIDList))})
		case *expv1.AWSFargateProfile:
			doomed = o
		}
		if doomed != nil && len(doomed.GetFinalizers()) > 0 {
			doomed.SetDeletionTimestamp(new(metav1.Now()))
		}
	}
}
