"""The JSON of each thing, with the field names of GitLab's `lib/api/entities`."""

from datetime import UTC, datetime


def moment(seconds):
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def user(lab, login):
    if login is None:
        return None
    return {
        "id": lab.user_id(login),
        "username": login,
        "name": login.title(),
        "state": "active",
        "web_url": f"{lab.web}/{login}",
    }


def project(it):
    group, _, name = it.path.rpartition("/")
    paid = {"merge_trains_enabled": it.merge_trains} if it.premium else {}
    return paid | {
        "id": it.id,
        "name": name,
        "path": name,
        "path_with_namespace": it.path,
        "namespace": {"full_path": group, "path": group.rpartition("/")[2], "kind": "group"},
        "default_branch": it.default_branch,
        "visibility": it.visibility,
        "web_url": it.url,
        "http_url_to_repo": f"{it.url}.git",
        "ssh_url_to_repo": f"git@{it.lab.host}:{it.path}.git",
        "merge_requests_enabled": True,
        "merge_requests_access_level": "enabled",
        "merge_method": it.merge_method,
        "squash_option": it.squash_option,
        "only_allow_merge_if_pipeline_succeeds": it.needs_green_pipeline,
        "only_allow_merge_if_all_discussions_are_resolved": it.needs_resolved_threads,
    }


def issue(it):
    short = f"{it.sign}{it.iid}"
    return {
        "id": it.id,
        "iid": it.iid,
        "project_id": it.project.id,
        "title": it.title,
        "description": it.body or None,
        "state": it.state,
        "created_at": moment(it.created),
        "updated_at": moment(it.updated),
        "closed_by": user(it.lab, it.closed_by),
        "author": user(it.lab, it.author),
        "assignees": [user(it.lab, each) for each in it.assignees],
        "labels": sorted(it.labels),
        "user_notes_count": sum(not each.system for each in it.notes),
        "references": {"short": short, "relative": short, "full": it.project.path + short},
        "web_url": it.url,
    }


def listed_merge_request(it):
    """Lists have no pipeline."""
    fork = {"allow_collaboration": it.allow_collaboration} if it.source is not it.project else {}
    return {
        **issue(it),
        **fork,
        "source_branch": it.branch,
        "target_branch": it.base,
        "source_project_id": it.source.id if it.source in it.lab.projects else None,
        "target_project_id": it.project.id,
        "sha": it.head,
        "draft": it.draft,
        "reviewers": [user(it.lab, each) for each in it.reviewers],
        "merge_user": user(it.lab, it.merged_by),
        "merged_at": moment(it.merged_at),
        "merge_commit_sha": it.merge_commit,
        "squash_commit_sha": None,
        "squash": it.squash,
        "squash_on_merge": it.squash or it.project.squash_option == "always",
        "merge_when_pipeline_succeeds": it.auto_merge,
        "detailed_merge_status": it.merge_status,
        "has_conflicts": it.known_conflicts,
        "blocking_discussions_resolved": not (it.project.needs_resolved_threads and it.unresolved),
    }


def merge_request(it, viewer):
    start, head, ours = it.project.branches[it.base], it.head_pipeline, it.project.history(it.head)
    base = next(each.sha for each in it.project.history(start) if each in ours)
    return listed_merge_request(it) | {
        "head_pipeline": head and pipeline(head) | {"yaml_errors": head.yaml_errors},
        "pipeline": head and pipeline(head),
        "diff_refs": {"base_sha": base, "start_sha": start, "head_sha": it.head},
        "user": {"can_merge": it.project.members.get(viewer, 0) >= it.project.mergers},
    }


def item(it):
    return listed_merge_request(it) if it.sign == "!" else issue(it)


def note(it):
    lab = it.item.lab
    found = {
        "id": it.id,
        "type": it.type,
        "body": it.body,
        "author": user(lab, it.author),
        "created_at": moment(it.created),
        "updated_at": moment(it.updated),
        "system": it.system,
        "internal": it.internal,
        "noteable_iid": it.item.iid,
        "resolvable": it.resolvable,
    }
    if it.position:
        found["position"] = {k: v for k, v in it.position.items() if k != "outdated"}
    if it.resolvable:
        found |= {"resolved": bool(it.resolved_by), "resolved_by": user(lab, it.resolved_by)}
    return found


def discussion(first):
    notes = [note(each) for each in first.thread]
    return {"id": first.discussion, "individual_note": not first.type, "notes": notes}


def pipeline(it):
    return {
        "id": it.id,
        "project_id": it.project.id,
        "sha": it.sha,
        "ref": it.ref,
        "status": it.status,
        "source": it.source,
        "created_at": moment(it.created),
        "updated_at": moment(it.updated),
        "web_url": f"{it.project.url}/-/pipelines/{it.id}",
    }


def job(it):
    found = {
        "id": it.id,
        "name": it.name,
        "stage": "test",
        "status": it.status,
        "ref": it.pipeline.ref,
        "allow_failure": it.allow_failure,
        "web_url": f"{it.pipeline.project.url}/-/jobs/{it.id}",
    }
    if it.status == "failed":
        found["failure_reason"] = it.failure_reason
    if it.kind == "bridge":
        found["downstream_pipeline"] = it.downstream and pipeline(it.downstream)
    return found


def commit_status(it):
    return {
        "id": it.id,
        "sha": it.pipeline.sha,
        "name": it.name,
        "status": it.status,
        "allow_failure": it.allow_failure,
        "description": it.description,
        "target_url": f"https://ci.example.com/{it.id}" if it.kind == "external" else None,
        "pipeline_id": it.pipeline.id,
    }


def commit(project, it):
    return {
        "id": it.sha,
        "title": it.message.partition("\n")[0],
        "message": it.message,
        "parent_ids": it.parents,
        "authored_date": moment(it.at),
        "committed_date": moment(it.at),
        "web_url": f"{project.url}/-/commit/{it.sha}",
    }


def todo(it):
    """A group's work item, such as an epic, is an issue with no project."""
    home, target = it.item.project, item(it.item)
    place = {"project": {"id": home.id, "path_with_namespace": home.path}}
    if it.in_group:
        place, target = {"group": {"id": 1}}, target | {"project_id": None}
    return place | {
        "id": it.id,
        "action_name": it.action,
        "state": it.state,
        "author": user(home.lab, it.author),
        "target_type": "MergeRequest" if it.item.sign == "!" else it.issue_type,
        "target": target,
        "target_url": (it.note or it.item).url,
        "body": it.note.body if it.note else it.item.title,
        "created_at": moment(it.at),
    }
