package reference

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// topic is one target or, without a name, every object that a selector might match.
type topic struct{ kind, namespace, name string }

func topicsOf(namespace string, links []Link) []topic {
	var topics []topic
	for _, l := range links {
		switch {
		case l.selector != nil:
			topics = append(topics, topic{l.kind, namespace, ""})
		case l.id == nil:
			for _, ref := range *l.refs {
				topics = append(topics, topic{l.kind, namespace, ref.Name})
			}
		case *l.ref != nil:
			topics = append(topics, topic{l.kind, namespace, (*l.ref).Name})
		}
	}
	return topics
}

// subscriptions passes the events of each kind's own watch on to the objects
// that refer to it. A controller that watched its targets itself could not
// start until all of their kinds were activated.
type subscriptions struct {
	mu           sync.Mutex
	byTopic      map[topic]map[types.UID]func()
	bySubscriber map[types.UID][]topic
}

func (s *subscriptions) subscribe(subscriber types.UID, topics []topic, wake func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.bySubscriber[subscriber] {
		delete(s.byTopic[t], subscriber)
		if len(s.byTopic[t]) == 0 {
			delete(s.byTopic, t)
		}
	}
	delete(s.bySubscriber, subscriber)
	if len(topics) == 0 {
		return
	}

	if s.byTopic == nil {
		s.byTopic, s.bySubscriber = map[topic]map[types.UID]func(){}, map[types.UID][]topic{}
	}
	s.bySubscriber[subscriber] = topics
	for _, t := range topics {
		if s.byTopic[t] == nil {
			s.byTopic[t] = map[types.UID]func(){}
		}
		s.byTopic[t][subscriber] = wake
	}
}

// Subscribe has wake called when a target of the links changes, or any object
// of the given kinds in from's namespace. It replaces from's last subscription.
func (s *subscriptions) Subscribe(from metav1.Object, links []Link, kinds []string, wake func()) {
	topics := topicsOf(from.GetNamespace(), links)
	for _, kind := range kinds {
		topics = append(topics, topic{kind, from.GetNamespace(), ""})
	}
	s.subscribe(from.GetUID(), topics, wake)
}

// Forget stops waking an object.
func (s *subscriptions) Forget(subscriber types.UID) { s.subscribe(subscriber, nil, nil) }

// Changed wakes the objects that refer to a target, or might select it.
func (s *subscriptions) Changed(kind, namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range []topic{{kind, namespace, name}, {kind, namespace, ""}} {
		for _, wake := range s.byTopic[t] {
			wake()
		}
	}
}
