"""Queries a cluster with yarn-api-client, and kills one application.

Usage: client.py RM_URL APP_NAME
"""

import sys

from yarn_api_client import ResourceManager


def print_cluster_state(client: ResourceManager) -> None:
    print("cluster", client.cluster_information().data["clusterInfo"]["state"])
    print("total", client.cluster_metrics().data["clusterMetrics"]["totalMB"])
    queue = client.cluster_scheduler_queue("research")
    print("queue", queue["absoluteCapacity"], queue["numApplications"])
    print("partition", client.cluster_queue_partition(queue, "")["capacity"])
    nodes = client.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]
    first_node = client.cluster_node(nodes[0]["id"]).data["node"]
    print("nodes", len(nodes), first_node["rack"])
    running_apps = client.cluster_applications(states=["RUNNING"]).data["apps"]["app"]
    print("running", *(app["name"] for app in running_apps))


def kill_application(client: ResourceManager, app_name: str) -> None:
    app_id = client.cluster_applications(name=app_name).data["apps"]["app"][0]["id"]
    print("user", client.cluster_application(app_id).data["app"]["user"])
    # As in Hadoop, the response has the previous state until the kill has completed.
    while client.cluster_application_kill(app_id).data["state"] != "KILLED":
        pass
    print("state", client.cluster_application_state(app_id).data["state"])


def main(rm_url: str, app_name: str) -> None:
    client = ResourceManager([rm_url])
    print_cluster_state(client)
    kill_application(client, app_name)


if __name__ == "__main__":
    main(*sys.argv[1:])
