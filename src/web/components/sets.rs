//! The card of the algorithm's sets or worklists.

use yew::prelude::*;

use super::expandable_list::ExpandableList;
use super::step_context::{StepContext, StepProps};
use super::widgets::{format_register_style, render_card};
use crate::ir::{InstKind, Point};
use crate::replay::{LocationState, Selection, StepState, WorklistMember, WorklistView};
use crate::support::text_format::capitalize;
use crate::web::browser::platform;

/// A truncated set shows members up to about this width, in characters.
const MAX_TRUNCATED_SET_WIDTH: usize = 56;
const MEMBER_PADDING_WIDTH: usize = 2;

/// Counts the members to show at first, so that long names leave room for the other sets.
fn count_visible_members(set: &WorklistView, step_state: &StepState) -> usize {
    if set.count == set.members.len() {
        return set.count;
    }
    let mut width = 0;
    for (index, &member) in set.members.iter().enumerate() {
        width += format_member(member, step_state).chars().count() + MEMBER_PADDING_WIDTH;
        if index > 0 && width > MAX_TRUNCATED_SET_WIDTH {
            return index;
        }
    }
    set.members.len()
}

#[component]
pub fn SetsCard(StepProps { context }: &StepProps) -> Html {
    let step_state = context.step_state();
    let sets = step_state.build_worklist_views();
    let list = use_node_ref();
    use_effect_with((list.clone(), context.step), |(list, _)| {
        if let Some(list) = list.cast().filter(|_| !platform::prefers_reduced_motion()) {
            platform::animate_set_members(&list);
        }
    });
    if sets.is_empty() {
        return html! {};
    }
    let render_member = |member: WorklistMember| {
        // The name identifies a member that moves between sets.
        let name = match member {
            WorklistMember::Fragment { value, .. } => Some(value.to_string()),
            WorklistMember::Node { node, .. } => Some(node.to_string()),
            _ => None,
        };
        html! { <span data-member={name}>{ render_member_link(member, &step_state, context) }</span> }
    };
    let render_set = |set @ &WorklistView { id, name, title, description, .. }: &WorklistView| {
        let (list_context, visible_count) =
            (context.clone(), count_visible_members(set, &step_state));
        let render = move |count: usize| {
            let step_state = list_context.step_state();
            let members = step_state.iter_worklist_members(id).skip(visible_count).take(count);
            members
                .map(|member| render_member_link(member, &step_state, &list_context))
                .collect::<Html>()
        };
        html! {
            <div>
                <dt title={description}>{ capitalize(title) }</dt>
                <dd class={name} data-testid={format!("set-{name}")}>
                    { for set.members[..visible_count].iter().map(|&member| render_member(member)) }
                    <ExpandableList count={set.count - visible_count} initial_count={0} {render} />
                </dd>
            </div>
        }
    };
    let content = html! { <dl ref={list} tabindex="0">{ for sets.iter().map(render_set) }</dl> };
    render_card("Sets", "sets", content)
}

fn format_member(member: WorklistMember, step_state: &StepState) -> String {
    let compiled = step_state.replay.compiled();
    let get_coloring = || step_state.coloring().expect("a set of nodes must have a coloring state");
    let (name, location_name) = match member {
        WorklistMember::Node { node, register, .. } => (
            get_coloring().format_long_label(node),
            register.map(|register| compiled.machine.register_name(register).to_owned()),
        ),
        WorklistMember::MoveEdge { move_edge, .. } => {
            let [to, from] = [move_edge.to, move_edge.from]
                .map(|end| get_coloring().format_base_name(end).spell(compiled));
            (format!("{to}←{from}"), None)
        }
        WorklistMember::ClobberSite(inst) => {
            let noun = match compiled.function.inst(inst).kind {
                InstKind::Call => "call",
                InstKind::Allocate => "new",
                _ => "safepoint",
            };
            (format!("{noun} {}", compiled.function.get_line_at(Point::at(inst))), None)
        }
        WorklistMember::Fragment { value, is_split_child, register, dump_location, .. } => {
            let prime = if is_split_child { "′" } else { "" };
            let location = register.map(LocationState::Register).or(dump_location);
            let description =
                location.and_then(|location| step_state.describe_location(value, location));
            let name = format!("{}{prime}", compiled.function.value_name(value));
            (name, description.map(|description| description.spell(compiled)))
        }
    };
    match location_name {
        Some(location_name) => format!("{name} {location_name}"),
        None => name,
    }
}

fn render_member_link(
    member: WorklistMember,
    step_state: &StepState,
    context: &StepContext,
) -> Html {
    let function = step_state.replay.function();
    let (target, class, register, is_new) = match member {
        WorklistMember::Node { node, register, is_new } => {
            let Some(state) = step_state.coloring() else { return html! {} };
            let class = classes!("node", register.map(|_| "has-register"));
            (Selection::Value(state.nodes.value(node)), class, register, is_new)
        }
        WorklistMember::MoveEdge { move_edge, is_new } => {
            (Selection::MoveEdge(move_edge), classes!("node", "is-move"), None, is_new)
        }
        WorklistMember::ClobberSite(inst) => {
            (Selection::Line(function.get_line_at(Point::at(inst))), classes!("sync"), None, false)
        }
        WorklistMember::Fragment { value, register, is_new, .. } => {
            (Selection::Value(value), Classes::new(), register, is_new)
        }
    };
    let class = classes!("chip", class, is_new.then_some("is-new"));
    let text = format_member(member, step_state);
    html! {
        <>
            { context.render_link(target, class, register.map(format_register_style), text.into()) }
            if let WorklistMember::Fragment { resume_point: Some(point), .. } = member {
                <small>{ format!("until line {}", function.get_line_at(point)) }</small>
            }
            { " " }
        </>
    }
}
